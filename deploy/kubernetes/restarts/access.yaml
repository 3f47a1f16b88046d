# It grants nothing until you bind it, in each namespace whose Deployments tocsin may restart:
#   kubectl -n shop create rolebinding tocsin-restarts --clusterrole=tocsin-restarts --serviceaccount=tocsin:tocsin-restarts
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tocsin-restarts
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, patch] }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tocsin-restarts
automountServiceAccountToken: false
---
# Kubernetes fills in a token that does not expire. A pipeline reads it from the environment, where it cannot be renewed.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: tocsin-restarts
  annotations: { kubernetes.io/service-account.name: tocsin-restarts }
