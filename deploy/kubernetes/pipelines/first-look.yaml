# yaml-language-server: $schema=../../../schema/pipeline.schema.json
# Put your own pipelines beside this one, and list each in deploy/kustomization.yaml.
name: first-look
description: Hand every alert to a person, with what the cluster shows and an agent's first opinion.
trigger: { priority: -2 }

steps:
  - name: cluster
    executor: tool
    on_error: continue
    timeout_seconds: 15
    when: labels.namespace is defined
    executor_config:
      tool: kubernetes/inspect
      optional: true
      input:
        namespace: "{{ labels.exported_namespace or labels.namespace }}"
        workload: "{{ labels.deployment or labels.statefulset or labels.daemonset or labels.job_name }}"
        # In an alert about a workload, `pod` is that of kube-state-metrics.
        pod: "{{ labels.exported_pod or (labels.pod if not labels.exported_namespace and not labels.container == 'kube-state-metrics') }}"

  - name: opinion
    executor: agent
    executor_config: { agent: triage }
    on_error: retry
    ignore_proceed: true # Or the agent could end the run before `hand-over`.
    prompt_template: |
      What is the likely cause, and what should be checked first? {{ summary }}
      Labels: {{ labels | tojson }}
      Annotations: {{ annotations | tojson }}
      In the cluster: {{ steps.cluster.text | default('it was not looked at.') }}

  - end: { name: hand-over, status: escalated, reason: "{{ steps.opinion.summary }}" }
