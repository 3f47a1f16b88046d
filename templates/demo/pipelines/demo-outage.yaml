name: demo-outage
description: "Demo, with a scripted agent: it reads what the rest of the outage has found, and leaves a healthy service alone."
trigger:
  match: { alertname: OrdersFailing }

steps:
  - name: find-cause
    executor: gateway
    executor_config: { agent: scripted-triage }
    side_effect: false
    prompt_template: |
      {{ summary }}. Is the fault its own?
      Other incidents of this outage: {{ related | tojson }}
