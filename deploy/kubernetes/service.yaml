apiVersion: v1
kind: Service
metadata:
  name: tocsin
  labels: { app.kubernetes.io/name: tocsin }
spec:
  selector: { app.kubernetes.io/name: tocsin }
  ports:
    - { name: http, port: 8480, targetPort: http }
