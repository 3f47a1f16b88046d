apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin
spec:
  replicas: 3
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0 }
  template:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tocsin }
      containers:
        - name: tocsin
          # Named here so that no pod starts without it.
          env:
            - name: TOCSIN_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: tocsin, key: TOCSIN_DATABASE_URL }
          volumeMounts:
            - { mountPath: /app/data, $patch: delete }
      volumes:
        - { name: data, $patch: delete }
