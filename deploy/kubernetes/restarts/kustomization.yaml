# What the starter pipeline crash-loop-restart needs to reach this cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [access.yaml]
patches:
  - path: deployment.yaml
