apiVersion: v1
kind: Namespace
metadata:
  name: tocsin
  labels:
    pod-security.kubernetes.io/enforce: restricted
