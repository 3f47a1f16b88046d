# yaml-language-server: $schema=../schema/pipeline.schema.json
name: fan-out-multi-service-triage
description: Find the services that an alert touches, triage each one, and consolidate.
trigger:
  match: { scope: multi-service } # Put this label on rules for shared parts: a database, a queue, a zone.
  priority: 1

# These steps ask a gateway's "triage" agent. `executor: agent` or `openclaw` takes the same settings.
steps:
  - name: identify-services
    executor: gateway
    executor_config: { agent: triage }
    on_error: retry
    prompt_template: |
      This alert is firing: {{ summary }}
      The labels of {{ 'the first 50 of ' if alerts | length > 50 }}its group's alerts:
      {% for alert in alerts[:50] %}- {{ alert.labels | tojson }}
      {% endfor %}
      Which services are affected, directly or through what they depend on?
      Answer with "services", a list of at most 20 names, the worst hit first.
    guardrail:
      expect: output.services is not string and 0 < output.services | length <= 20
      feedback: '"services" must be a list of 1 to 20 service names.'

  - fan_out:
      name: triage-services
      over: steps.identify_services.services | unique | list
      as: service
      join: all_must_pass # One service that nobody understands is enough to wake a person.
      confidence_threshold: 0.7
      timeout_seconds: 300
      executor: gateway
      executor_config: { agent: triage }
      on_error: retry
      max_retries: 2
      prompt_template: |
        Triage {{ service }}, service {{ fan_out_index + 1 }} of {{ fan_out_total }} touched by this alert: {{ summary }}
        Known so far: {{ steps.identify_services.summary }}
        Is it unhealthy, since when, and is it the cause or a casualty? Start "summary" with its name.

  - name: consolidate
    executor: gateway
    executor_config: { agent: triage }
    on_error: retry
    prompt_template: |
      This alert is firing: {{ summary }}
      {% for branch in steps.triage_services.branches %}- {{ branch.item }} (confidence {{ branch.output.confidence }}): {{ branch.output.summary }}
      {% endfor %}
      In "summary", name the service most likely at fault, the impact on users, and the first action.
      Set "needs_person" to true if users are affected or it cannot wait until morning.

  - end:
      name: wake-someone
      when: steps.consolidate.needs_person
      status: escalated
      reason: "{{ steps.consolidate.summary }}"
