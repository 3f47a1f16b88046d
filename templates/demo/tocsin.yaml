# The config of `tocsin demo`, which copies this folder to a temporary one.
server: { host: 127.0.0.1, shutdown_grace_seconds: 0 }
database: { url: "sqlite:tocsin.db" }
pipelines_dir: pipelines
auth:
  senders: [{ name: demo, token: "${SENDER_TOKEN}" }]
  operators: [{ name: you, token: "${OPERATOR_TOKEN}" }]
log: { level: error }
correlate: { by: [cluster, namespace] }
sources:
  kubernetes: { name: scripted shop, kubeconfig: kubeconfig, matchers: 'cluster="demo"' }
  prometheus: { url: "${SHOP_URL}" }
  runbooks: { dir: runbooks }
prices:
  scripted: { input: 3, output: 15 }
