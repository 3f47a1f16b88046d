alert:
  labels: { alertname: HighLatency, team: payments, service: checkout }
script:
  diagnose: { answer: { confidence: 0.95, summary: Its pool is stuck., restart: true } }
  send: { response: { status: 200 } }

tests:
  - name: two approvers get it restarted
    script:
      ask: { approval: approve, by: [U01ANA, U03CHO] }
    expect:
      route: payments
      status: completed
      requests: { send: { url: "${OPS_URL}/services/checkout/restart" } }
      messages: [{ kind: approval, to: "#payments-oncall" }]

  - name: one is not enough
    script:
      ask: { approval: approve, by: U01ANA }
    expect:
      status: escalated
      calls: { send: 0 }

  - name: a score that would do for another team escalates
    script:
      diagnose: { answer: { confidence: 0.8, summary: Perhaps its pool., restart: true } }
    expect:
      status: escalated
      ended_by: { step: restart.diagnose }
