name: demo-fan-out
description: "Demo, with scripted agents: find the services behind a slow database, and triage each one."
trigger:
  match: { alertname: DatabaseSlow }

steps:
  - name: find-services
    executor: gateway
    executor_config: { agent: scripted-topology }
    side_effect: false
    prompt_template: 'Which services depend on {{ labels.database }}? Answer with a "services" list. {{ summary }}'

  - fan_out:
      name: per-service
      over: steps.find_services.services
      as: service
      executor: gateway
      executor_config: { agent: scripted-triage }
      side_effect: false
      on_error: retry
      prompt_template: "Is {{ service }} the cause of this, or a casualty? {{ summary }}"

  - name: conclude
    executor: gateway
    executor_config: { agent: scripted-triage }
    side_effect: false
    prompt_template: |
      {% for branch in steps.per_service.branches %}- {{ branch.item }}: {{ branch.output.summary }}
      {% endfor %}
      What is the cause, and does anyone need to be woken?
