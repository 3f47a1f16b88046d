description: Read a service's metrics and logs side by side, and hand the findings to a person.
trigger:
  matchers: ['alertname =~ "HighErrorRate|HighLatency"']
budget: { max_tokens: 500000 }
steps:
  - parallel:
      name: evidence
      confidence_threshold: 0.7
      join: weighted_average
      steps:
        - name: graphs
          executor: agent
          executor_config: { agent: metrics }
          on_error: retry
          ignore_proceed: true # An agent that finds nothing must not end the run for the other.
          prompt_template: |
            {{ summary }} (labels: {{ labels }}, annotations: {{ annotations }}), firing since {{ alerts[0].starts_at }}.
            When did it begin, how bad is it, and is it confined to one instance, route or version?
        - name: errors
          executor: agent
          executor_config: { agent: logs }
          on_error: retry
          ignore_proceed: true
          prompt_template: |
            {{ summary }} (labels: {{ labels }}, annotations: {{ annotations }}), firing since {{ alerts[0].starts_at }}.
            Which errors are new in this service's logs since shortly before that?

  - end: { status: escalated, reason: '{{ steps.evidence.summary }}' }
