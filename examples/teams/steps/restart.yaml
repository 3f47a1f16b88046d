# yaml-language-server: $schema=../../../schema/steps.schema.json
description: Diagnoses a service, and restarts it if that would help and its team agrees.
params:
  approvers: null
  service: "{{ labels.service }}"
  agent: triage
  threshold: 0.75
  min_approvals: 1

steps:
  - name: diagnose
    executor: agent
    executor_config: { agent: "{{ agent }}" }
    confidence_threshold: "{{ threshold }}"
    ignore_proceed: true
    side_effect: false # Or it would count as one wherever this file is used after an approval.
    prompt_template: |
      {{ summary }}
      Would a restart of {{ service }} help? Answer true or false under "restart".
    guardrail:
      expect: output.restart is true or output.restart is false

  - end:
      name: hand-over
      when: not steps.diagnose.restart
      status: escalated
      reason: "A restart of {{ service }} would not help: {{ steps.diagnose.summary }}"

  - name: ask
    executor: human
    executor_config: { approvers: "{{ approvers }}", min_approvals: "{{ min_approvals }}" }
    prompt_template: "{{ steps.diagnose.summary }} Restart {{ service }}?"

  - name: send
    executor: http
    executor_config: { method: POST, url: "${OPS_URL}/services/{{ service }}/restart" }
