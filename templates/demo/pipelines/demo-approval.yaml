name: demo-approval
description: "Demo, with scripted agents: gather evidence, ask a person, and roll back a scripted shop."
trigger:
  match: { alertname: HighErrorRate }

steps:
  - parallel:
      name: evidence
      join: weighted_average
      steps:
        - name: deploys
          executor: gateway
          executor_config: { agent: scripted-deploys }
          side_effect: false
          prompt_template: "What changed in {{ labels.service }} in the last hour?"
        - name: metrics
          executor: gateway
          executor_config: { agent: scripted-metrics }
          side_effect: false
          weight: 2
          prompt_template: "When did the errors of {{ labels.service }} begin, and where? {{ summary }}"

  - name: sign-off
    executor: human
    timeout_seconds: 86400
    prompt_template: |
      Roll {{ labels.service }} back to {{ steps.deploys.previous_version }}?
      {{ steps.deploys.summary }}
      {{ steps.metrics.summary }}

  - name: roll-back
    executor: http
    executor_config:
      method: POST
      url: "${SHOP_URL}/scripted-shop/{{ labels.service }}/rollback"
      json: { to: "{{ steps.deploys.previous_version }}" }

  - name: check-recovery
    executor: http
    executor_config:
      url: "${SHOP_URL}/scripted-shop/{{ labels.service }}"
      expect: response.body.error_rate < 0.01
