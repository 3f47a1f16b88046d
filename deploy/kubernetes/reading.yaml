# What the Kubernetes source reads, in every namespace. It has no Secrets, and changes nothing.
# To keep it to some namespaces, see docs/kubernetes.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tocsin-read
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - events
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [get, list]
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list] }
  - { apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [get, list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list] }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tocsin
  namespace: tocsin
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tocsin-read
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tocsin-read }
subjects:
  - { kind: ServiceAccount, name: tocsin, namespace: tocsin }
