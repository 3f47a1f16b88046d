# yaml-language-server: $schema=../schema/pipeline.schema.json
name: parallel-context-triage
description: For critical alerts, look at changes, metrics and logs at once, then diagnose and tell a person.
trigger:
  matchers: ['severity =~ "(?i)crit(ical)?|page|fatal|emerg(ency)?|disaster|blocker|urgent|(p|s|sev)[ _-]?[01]"']
  priority: -1 # Any pipeline of yours with conditions of its own should win over this one.
escalate_after_seconds: 600

steps:
  - parallel:
      name: context
      join: weighted_average
      confidence_threshold: 0.5
      on_failure: partial_ok # One source that is down should not cost the other two.
      timeout_seconds: 240
      steps:
        - &gather
          name: changes
          executor: agent
          executor_config: { agent: triage }
          on_error: retry
          max_retries: 2
          ignore_proceed: true # "Nothing was deployed" must not end the run for the other two.
          prompt_template: |
            Firing since {{ alerts[0].starts_at }}: {{ summary }}
            Labels: {{ labels | tojson }}
            Annotations: {{ annotations | tojson }}
            What was deployed, scaled or reconfigured here in the two hours before?
        - <<: *gather
          name: metrics
          weight: 2
          prompt_template: |
            Firing since {{ alerts[0].starts_at }}: {{ summary }}
            Labels: {{ labels | tojson }}
            Annotations: {{ annotations | tojson }}
            Graphs: {{ alerts[0].links | tojson }}
            What do traffic, errors, latency and saturation show, and is it getting worse?
        - <<: *gather
          name: logs
          prompt_template: |
            Firing since {{ alerts[0].starts_at }}: {{ summary }}
            Labels: {{ labels | tojson }}
            Annotations: {{ annotations | tojson }}
            Which errors in the logs are new since then? Quote at most three lines.

  - name: diagnose
    executor: agent
    executor_config: { agent: triage }
    on_error: retry
    ignore_proceed: true
    prompt_template: |
      This alert is firing: {{ summary }}
      Labels: {{ labels | tojson }}
      Annotations: {{ annotations | tojson }}
      Changes: {{ steps.changes.summary | default('not known') }}
      Metrics: {{ steps.metrics.summary | default('not known') }}
      Logs: {{ steps.logs.summary | default('not known') }}

      In "summary", give the most likely cause, who is affected, and the safest first action.
    verifier:
      executor: agent
      executor_config: { agent: triage }

  # A critical alert always reaches a person, with the diagnosis in hand.
  - end:
      name: hand-over
      status: escalated
      reason: "{{ steps.diagnose.summary }}"
