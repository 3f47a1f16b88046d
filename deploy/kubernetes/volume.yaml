# SQLite needs a block device, not NFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tocsin-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
