apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tocsin
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tocsin }
