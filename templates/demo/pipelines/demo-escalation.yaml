name: demo-escalation
description: "Demo, with scripted agents: a second opinion doubts the diagnosis, so a person is told."
trigger:
  match: { alertname: QueueBacklog }

steps:
  - name: diagnose
    executor: gateway
    executor_config: { agent: scripted-triage }
    side_effect: false
    prompt_template: "Why does the queue {{ labels.queue }} grow? {{ summary }}"
    verifier:
      executor: gateway
      executor_config: { agent: scripted-sceptic }
