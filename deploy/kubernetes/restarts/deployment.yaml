apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin
spec:
  template:
    spec:
      containers:
        - name: tocsin
          env:
            - { name: KUBE_API_URL, value: "https://kubernetes.default.svc" }
            - name: KUBE_TOKEN
              valueFrom:
                secretKeyRef: { name: tocsin-restarts, key: token }
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/cluster-ca/ca.crt }
          volumeMounts:
            - { name: cluster-ca, mountPath: /etc/cluster-ca, readOnly: true }
      volumes:
        - { name: cluster-ca, configMap: { name: kube-root-ca.crt } }
