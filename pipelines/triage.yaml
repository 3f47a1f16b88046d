# yaml-language-server: $schema=../schema/pipeline.schema.json
name: triage
description: A first opinion on any alert that no other pipeline takes.
trigger: { priority: -2 } # No conditions, and it loses to every other pipeline.

steps:
  - name: first-look
    executor: agent
    executor_config: { agent: triage }
    on_error: retry
    confidence_threshold: 0.6
    ignore_proceed: true # Or the agent could end the run before `needs_person` is read.
    prompt_template: |
      This alert is firing: {{ summary }}
      Labels: {{ labels | tojson }}
      Annotations: {{ annotations | tojson }}
      {% if alerts | length > 1 %}{{ alerts | length }} alerts fire in its group, and share {{ common_labels | tojson }}.{% endif %}

      In "summary", give the most likely cause and the first thing to check or do.
      Set "needs_person" to true if users are affected or it cannot wait until morning, and otherwise to false.
    guardrail:
      expect: output.needs_person is true or output.needs_person is false
      feedback: '"needs_person" must be true or false.'

  # A gate catches doubt. An agent can also be sure that something is badly wrong.
  - end:
      name: wake-someone
      when: steps.first_look.needs_person
      status: escalated
      reason: "{{ steps.first_look.summary }}"
