name: demo-approval
description: "Demo, with a scripted cluster and agent: look with no model, diagnose, ask a person, roll back, and check."
trigger:
  match: { alertname: HighErrorRate }

steps:
  - name: look
    executor: tool
    executor_config:
      tool: kubernetes/inspect
      input: &workload { namespace: "{{ labels.namespace }}", workload: "{{ labels.service }}" }

  - name: runbook
    executor: tool
    executor_config:
      tool: runbooks/read
      input: { url: "{{ annotations.runbook_url }}" }

  - name: judge
    executor: gateway
    executor_config: { agent: scripted-triage }
    side_effect: false
    grounding: required
    prompt_template: |
      {{ summary }}. Would a rollback help?
      {{ steps.look.text }}
      {{ steps.runbook.text }}

  - name: sign-off
    executor: human
    timeout_seconds: 86400
    prompt_template: "Roll {{ labels.service }} back? {{ steps.judge.summary }}"

  - name: roll-back
    executor: tool
    executor_config: { tool: kubernetes/rollback, input: *workload }

  - name: check-recovery
    executor: tool
    executor_config:
      tool: prometheus/query
      input: { query: "error_ratio{service={{ labels.service | tojson }}}" }
      expect: response.value < 0.01
