# yaml-language-server: $schema=../schema/pipeline.schema.json
name: crash-loop-restart
description: Triage crash-looping pods by workload, restart each Deployment that a person approves, and check that it recovers.

# It needs KUBE_API_URL, and in KUBE_TOKEN a token that may get pods and ReplicaSets, and get and patch Deployments.
# With several clusters, add the `cluster` label of that one to `match`.
trigger:
  match: { alertname: KubePodCrashLooping }
  # Where Prometheus has renamed the pod's label to `exported_pod`, `pod` is kube-state-metrics itself.
  matchers: ['namespace != ""', 'pod != ""', 'exported_pod = ""']
escalate_after_seconds: 900

x-lookup: &lookup
  accept: [404]
  headers:
    Authorization: Bearer ${KUBE_TOKEN}
    Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1 # A spec can hold secrets.

steps:
  # No label names the workload: `service`, `job` and `instance` are those of kube-state-metrics.
  - loop:
      name: owners
      over: alerts
      as: alert
      parallel: true
      max_concurrency: 8
      steps:
        - name: pod
          executor: http
          on_error: retry
          executor_config:
            <<: *lookup
            url: "${KUBE_API_URL}/api/v1/namespaces/{{ alert.labels.namespace }}/pods/{{ alert.labels.pod }}"

        - loop:
            name: replica-sets
            over: >-
              steps.pod.body.metadata.ownerReferences | default([])
              | selectattr('apiVersion', 'eq', 'apps/v1') | selectattr('kind', 'eq', 'ReplicaSet') | list
            as: owner
            steps:
              - name: replica-set
                executor: http
                on_error: retry
                executor_config:
                  <<: *lookup
                  url: "${KUBE_API_URL}/apis/apps/v1/namespaces/{{ alert.labels.namespace }}/replicasets/{{ owner.name }}"

  - fan_out:
      name: per-workload
      as: workload
      # A pod that is gone or on its way out is left out. So is one with another uid than the alert's, which has
      # replaced it or is its namesake in another cluster.
      over: |
        {% set found = namespace(pods=[], workloads=[]) %}
        {% for alert in alerts %}
          {% set at = 'owners/' ~ loop.index0 %}
          {% set pod = steps[at ~ '/pod'].body.metadata | default({}) %}
          {% if 'uid' in pod and 'deletionTimestamp' not in pod and alert.labels.get('uid', pod.uid) == pod.uid %}
            {% set owners = steps[at ~ '/replica-sets/0'].body.metadata.ownerReferences | default([]) + pod.get('ownerReferences', []) %}
            {% set owner = owners | selectattr('controller', 'defined') | selectattr('controller') | list
                           or [{'apiVersion': 'v1', 'kind': 'Pod', 'name': pod.name}] %}
            {% set kind = owner[0].kind if owner[0].apiVersion in ['v1', 'apps/v1', 'batch/v1'] else owner[0].apiVersion ~ ':' ~ owner[0].kind %}
            {% set found.pods = found.pods + [{'of': [pod.namespace, owner[0].name, kind], 'name': pod.name}] %}
          {% endif %}
        {% endfor %}
        {% for of, pods in found.pods | groupby('of') %}
          {% set names = pods | map(attribute='name') | unique | list %}
          {% set found.workloads = found.workloads + [{'namespace': of[0], 'name': of[1], 'kind': of[2], 'pods': names}] %}
        {% endfor %}
        {{ found.workloads | tojson }}
      steps:
        - name: diagnose
          executor: agent
          executor_config: { agent: triage }
          on_error: retry
          ignore_proceed: true # A workload that is not restarted must still reach `hand-over`.
          prompt_template: |
            These pods of the {{ workload.kind }} {{ workload.name }} in {{ workload.namespace }} are crash-looping:
            {% for alert in (alerts | selectattr('labels.namespace', 'eq', workload.namespace) | selectattr('labels.pod', 'in', workload.pods) | list)[:20] -%}
            - {{ alert.labels.pod }}, container {{ alert.labels.container | default('unknown') }}, firing since {{ alert.starts_at }}
            {% endfor %}
            In "summary", say why. Set "restart" to true only if a rolling restart is likely to help, and otherwise to false.
          guardrail:
            expect: output.restart is true or output.restart is false
            feedback: '"restart" must be true or false.'

        # Deployments only. A StatefulSet's rollout stalls at a pod that is not ready, a DaemonSet's touches every
        # node, and a Job or a bare pod has none.
        - if:
            name: restart-helps
            condition: workload.kind == 'Deployment' and steps.diagnose.restart
            then:
              - name: sign-off
                executor: human
                executor_config: { on_reject: stop } # A no for one Deployment leaves the others to go on.
                while_firing: &any-of-its-pods { namespace: "{{ workload.namespace }}", pod: "{{ workload.pods }}" }
                prompt_template: "Restart {{ workload.namespace }}/{{ workload.name }}? {{ steps.diagnose.summary }}"

              # A change to the pod template starts a rolling restart.
              - name: restart
                executor: http
                on_error: retry
                while_firing: *any-of-its-pods
                executor_config:
                  method: PATCH
                  url: &deployment "${KUBE_API_URL}/apis/apps/v1/namespaces/{{ workload.namespace }}/deployments/{{ workload.name }}"
                  headers:
                    Authorization: Bearer ${KUBE_TOKEN}
                    Content-Type: application/strategic-merge-patch+json
                  json: { spec: { template: { metadata: { annotations: { tocsin/restarted-by: "{{ pipeline_run_id }}" } } } } }

              - repeat:
                  name: recovery
                  max_iterations: 20
                  delay_seconds: 15
                  until: >-
                    steps.rollout.body.status.observedGeneration >= steps.rollout.body.metadata.generation
                    and steps.rollout.body.status.get('updatedReplicas') == steps.rollout.body.spec.replicas
                    and steps.rollout.body.status.get('replicas') == steps.rollout.body.spec.replicas
                    and steps.rollout.body.status.get('availableReplicas') == steps.rollout.body.spec.replicas
                  steps:
                    - name: rollout
                      executor: http
                      on_error: retry
                      executor_config:
                        url: *deployment
                        headers: { Authorization: "Bearer ${KUBE_TOKEN}" }

  # Only now, since an ending would withdraw the other workloads' approvals. The last output of a branch that asked
  # for no approval is its diagnosis.
  - end:
      name: hand-over
      when: steps.per_workload.branches | selectattr('status', 'eq', 'completed') | selectattr('output.restart', 'defined') | list
      status: escalated
      reason: >-
        {% for branch in steps.per_workload.branches if branch.status == 'completed' and branch.output.restart is defined -%}
        {{ branch.item.kind }} {{ branch.item.namespace }}/{{ branch.item.name }} was not restarted: {{ branch.output.summary }}
        {% endfor %}

  # The alert outlives its pod by minutes. If it still fires after that, `escalate_after_seconds` calls a person.
  - end:
      name: pods-gone
      when: not steps.per_workload.branches
      status: stopped
      reason: The pods that these alerts name have been replaced, or are not in this cluster.
