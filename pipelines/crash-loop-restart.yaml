# yaml-language-server: $schema=../schema/pipeline.schema.json
name: crash-loop-restart
description: Triage crash-looping pods by service, restart each Deployment that a person approves, and check that it recovers.

# It needs KUBE_API_URL, and in KUBE_TOKEN a token that may get and patch Deployments.
# The `service` label must be the Deployment's name; group these alerts by namespace.
trigger:
  match: { alertname: KubePodCrashLooping }
  matchers: ['namespace != ""', 'service != ""']
escalate_after_seconds: 900

steps:
  - fan_out:
      name: per-service
      over: alerts | map(attribute='labels.service') | unique | sort
      as: service
      steps:
        - name: diagnose
          executor: agent
          executor_config: { agent: triage }
          on_error: retry
          prompt_template: |
            These pods of {{ service }} in {{ labels.namespace }} are crash-looping:
            {{ (alerts | selectattr('labels.service', 'equalto', service) | map(attribute='labels.pod') | list)[:20] | join(', ') }}
            In "summary", say why. Set "restart" to true only if a rolling restart is likely to help, and otherwise to false.
          guardrail:
            expect: output.restart is true or output.restart is false
            feedback: '"restart" must be true or false.'

        - if:
            name: restart-helps
            condition: steps.diagnose.restart
            then:
              - name: sign-off
                executor: human
                executor_config:
                  on_reject: stop # A no for one service leaves the others to go on.
                  while_firing: { service: "{{ service }}" }
                prompt_template: "Restart {{ service }}? {{ steps.diagnose.summary }}"

              # A change to the pod template starts a rolling restart. Alerts of several namespaces have no
              # common one, which stops the run before it could restart the wrong Deployment.
              - name: restart
                executor: http
                on_error: retry
                executor_config:
                  method: PATCH
                  url: &deployment "${KUBE_API_URL}/apis/apps/v1/namespaces/{{ common_labels.namespace }}/deployments/{{ service }}"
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

  # Only now, since an ending would withdraw the other services' approvals.
  - end:
      name: no-restart-would-help
      when: steps.per_service.branches | selectattr('output.restart', 'false') | list
      status: escalated
      reason: >-
        {% for branch in steps.per_service.branches | selectattr('output.restart', 'false') %}{{ branch.item }}: {{ branch.output.summary }} {% endfor %}
