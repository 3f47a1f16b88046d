alert:
  labels: { alertname: HighLatency, team: search, service: indexer }
script:
  diagnose: { answer: { confidence: 0.8, summary: Its pool is stuck., restart: true } }
  ask: { approval: approve, after_seconds: 120 }
  send: { response: { status: 200 } }

tests:
  - name: it is restarted once someone approves
    expect:
      route: search
      status: completed
      requests: { send: { url: "${OPS_URL}/services/indexer/restart" } }

  - name: it is left alone if it recovers first
    resolves_after_seconds: 60
    expect:
      status: cancelled
      calls: { send: 0 }

  - name: a fault that no restart mends goes to a person
    script:
      diagnose: { answer: { confidence: 0.9, summary: Its disk is full., restart: false } }
    expect:
      status: escalated
      ended_by: { step: hand-over, reason: "A restart of indexer would not help: Its disk is full." }
