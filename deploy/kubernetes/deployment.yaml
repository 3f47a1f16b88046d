apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin
  labels: { app.kubernetes.io/name: tocsin }
spec:
  replicas: 1
  strategy: { type: Recreate } # One process at a time may open a SQLite file.
  selector:
    matchLabels: { app.kubernetes.io/name: tocsin }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tocsin }
    spec:
      terminationGracePeriodSeconds: 40 # Longer than server.shutdown_grace_seconds.
      serviceAccountName: tocsin
      enableServiceLinks: false # Or the Service would put its own URL in TOCSIN_PORT.
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: tocsin
          image: tocsin
          ports:
            - { name: http, containerPort: 8480 }
          envFrom:
            - secretRef: { name: tocsin }
          # It listens once its migrations are done, which may take a while on a large database.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 300
          # Not /readyz: a restart does not mend a database that is down.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # Whole folders: a subPath would never see the ConfigMap change.
          volumeMounts:
            - { name: config, mountPath: /app/config, readOnly: true }
            - { name: pipelines, mountPath: /app/pipelines, readOnly: true }
            - { name: steps, mountPath: /app/steps, readOnly: true }
            - { name: data, mountPath: /app/data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: tocsin-config } }
        - { name: pipelines, configMap: { name: tocsin-pipelines } }
        - { name: steps, configMap: { name: tocsin-steps, optional: true } }
        - { name: data, persistentVolumeClaim: { claimName: tocsin-data } }
        - { name: tmp, emptyDir: {} }
