description: Find out why each pod keeps crashing, and replace it if that would help and a person agrees.
trigger:
  match: { alertname: KubePodCrashLooping }
  matchers: ['namespace != ""', 'pod != ""', 'exported_pod = ""']
budget: { max_tokens: 2000000 }
escalate_after_seconds: 900
steps:
  - fan_out:
      name: per-pod
      over: alerts
      as: alert
      max_concurrency: 4
      steps:
        - name: diagnose
          executor: agent
          executor_config: { agent: cluster }
          on_error: retry
          ignore_proceed: true # A pod that is not replaced must still reach `hand-over`.
          prompt_template: |
            Pod {{ alert.labels.pod }} in namespace {{ alert.labels.namespace }} keeps crashing. {{ alert.annotations.description }}
            Read its status, its owners, its events and the log of its previous container, and say why.
            Set "replace" to true only if a controller would make a new pod, and that would not crash in the same way.
            Nothing replaces a pod that has no owner.
          guardrail:
            expect: output.replace is boolean
            feedback: Add "replace", true or false.
          verifier:
            executor: agent
            executor_config: { agent: cluster }

        - if:
            condition: steps.diagnose.replace
            then:
              - name: sign-off
                executor: human
                executor_config: { on_reject: stop }
                prompt_template: Delete {{ alert.labels.namespace }}/{{ alert.labels.pod }}? {{ steps.diagnose.summary }}

              - name: replace-pod
                executor: agent
                executor_config: { agent: cluster }
                side_effect: true # Only here is the agent offered its write_tools.
                ignore_proceed: true
                prompt_template: Delete pod {{ alert.labels.pod }} in namespace {{ alert.labels.namespace }}, once, and change nothing else.

  - end:
      name: hand-over
      when: steps.per_pod.branches | selectattr('output.replace', 'false') | list
      status: escalated
      reason: >-
        {% for branch in steps.per_pod.branches | selectattr('output.replace', 'false') -%}
        A new {{ branch.item.labels.pod }} would not help: {{ branch.output.summary }}
        {% endfor %}
