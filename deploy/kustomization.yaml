# One replica on SQLite. Create the Secret, then run `kubectl apply -k deploy`; docs/deploying.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tocsin

resources:
  - kubernetes/namespace.yaml
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
  - kubernetes/volume.yaml
  - kubernetes/reading.yaml
  # - kubernetes/writing.yaml # For restart, scale and rollback.

# For three replicas on PostgreSQL:
# components: [kubernetes/replicas]

images:
  - name: tocsin
    newName: registry.example.com/tocsin # Where you pushed it.
    newTag: 0.1.0

configMapGenerator:
  # Its name ends in a hash, so that a change restarts the pods.
  - name: tocsin-config
    files: [tocsin.yaml]
  # Its name stays the same, so that a change is reloaded without a restart.
  - name: tocsin-pipelines
    options: { disableNameSuffixHash: true }
    files:
      - kubernetes/pipelines/first-look.yaml
  # For shared steps:
  # - name: tocsin-steps
  #   options: { disableNameSuffixHash: true }
  #   files: [kubernetes/steps/restart.yaml]
