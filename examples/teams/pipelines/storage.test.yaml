alert:
  labels: { alertname: StaleReads, team: storage, service: catalog }
script:
  cache.diagnose: { answer: { confidence: 0.9, summary: The cache is stale., restart: true } }
  cache.ask: approve
  cache.send: { response: { status: 200 } }
  reader.diagnose: { answer: { confidence: 0.9, summary: It holds old connections., restart: true } }
  reader.ask: approve
  reader.send: { response: { status: 200 } }

tests:
  - name: each restart has its own approval
    expect:
      route: storage
      status: completed
      prompts:
        cache.ask: The cache is stale. Restart catalog-cache?
        reader.ask: It holds old connections. Restart catalog?
      requests:
        cache.diagnose: { agent: databases }
        cache.send: { url: "${OPS_URL}/services/catalog-cache/restart" }
        reader.send: { url: "${OPS_URL}/services/catalog/restart" }

  - name: a rejection of the first ends the run
    script:
      cache.ask: reject
    expect:
      status: aborted
      steps: { reader: not_reached }
