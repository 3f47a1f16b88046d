# Three replicas on the PostgreSQL that TOCSIN_DATABASE_URL in the Secret names.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [disruption-budget.yaml]
patches:
  - path: deployment.yaml
  - patch: '{ $patch: delete, apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: tocsin-data } }'
