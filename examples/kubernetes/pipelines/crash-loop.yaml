description: Find out why a pod keeps crashing, and replace it if that would help and a person agrees.
trigger:
  match: { alertname: KubePodCrashLooping }
budget: { max_tokens: 500000 }
steps:
  - name: diagnose
    executor: agent
    executor_config: { agent: cluster }
    on_error: retry
    prompt_template: |
      Pod {{ labels.pod }} in namespace {{ labels.namespace }} keeps crashing: {{ summary }}
      Read its status, its events and the log of its previous container, and say why.
      Set "replace" to true only if a new pod would not crash in the same way.
    guardrail:
      expect: output.replace is boolean
      feedback: Add "replace", true or false.
    verifier:
      executor: agent
      executor_config: { agent: cluster }

  - when: not steps.diagnose.replace
    end: { status: escalated, reason: 'A new pod would not help. {{ steps.diagnose.summary }}' }

  - name: sign-off
    executor: human
    executor_config:
      while_firing: { namespace: '{{ labels.namespace }}', pod: '{{ labels.pod }}' }
    prompt_template: Delete {{ labels.namespace }}/{{ labels.pod }}? {{ steps.diagnose.summary }}

  - name: replace-pod
    executor: agent
    executor_config: { agent: cluster }
    side_effect: true # Only here is the agent offered its write_tools.
    prompt_template: Delete pod {{ labels.pod }} in namespace {{ labels.namespace }}, once, and change nothing else.
