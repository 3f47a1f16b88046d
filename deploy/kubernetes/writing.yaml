# What restart, scale and rollback need. It grants nothing until you bind it, in each namespace where tocsin may act:
#   kubectl -n shop create rolebinding tocsin-write --clusterrole=tocsin-write --serviceaccount=tocsin:tocsin
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tocsin-write
rules:
  - apiGroups: [apps]
    resources: [daemonsets, deployments, deployments/scale, statefulsets, statefulsets/scale]
    verbs: [patch]
