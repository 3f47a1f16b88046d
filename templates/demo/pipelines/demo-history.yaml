name: demo-history
description: "Demo, with a scripted history of answers and marks: see its track record, move its threshold and replay it."
trigger:
  match: { alertname: DiskFilling }

steps:
  - name: explain
    executor: gateway
    executor_config: { agent: scripted-triage }
    side_effect: false
    confidence_threshold: 0.75
    prompt_template: "What fills the disk of {{ labels.host }}, and can it wait until morning? {{ summary }}"
