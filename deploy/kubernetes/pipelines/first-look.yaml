# yaml-language-server: $schema=../../../schema/pipeline.schema.json
# Put your own pipelines beside this one, and list each in deploy/kustomization.yaml.
name: first-look
description: Hand every alert to a person, with an agent's first opinion.
trigger: { priority: -2 }

steps:
  - name: opinion
    executor: agent
    executor_config: { agent: triage }
    on_error: retry
    ignore_proceed: true # Or the agent could end the run before `hand-over`.
    prompt_template: |
      What is the likely cause, and what should be checked first? {{ summary }}
      Labels: {{ labels | tojson }}
      Annotations: {{ annotations | tojson }}

  - end: { name: hand-over, status: escalated, reason: "{{ steps.opinion.summary }}" }
