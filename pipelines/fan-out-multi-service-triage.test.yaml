# yaml-language-server: $schema=../schema/test.schema.json
alert:
  labels: { alertname: DatabaseSlow, severity: critical, scope: multi-service }
  annotations: { summary: The orders database answers slowly }
script:
  identify-services:
    answer: { confidence: 0.9, summary: Two services use it., services: [checkout, billing] }
  triage-services/checkout: { answer: { confidence: 0.9, summary: checkout is a casualty. } }
  triage-services/billing: { answer: { confidence: 0.8, summary: billing runs a heavy export. } }

tests:
  - name: each service is triaged, and the findings are brought together
    script:
      consolidate: { answer: { confidence: 0.9, summary: The export ends soon., needs_person: false } }
    expect:
      route: fan-out-multi-service-triage
      status: completed
      calls: { triage-services: 2 }
      prompts:
        triage-services/billing: Triage billing, service 2 of 2
        consolidate: [checkout is a casualty., billing runs a heavy export.]

  - name: one service that nobody understands escalates
    script:
      triage-services/billing: { answer: { confidence: 0.4, summary: billing has no metrics. } }
    expect:
      status: escalated
      ended_by: { step: triage-services }
      steps: { consolidate: not_reached }
      messages:
        - { kind: escalation, text: billing has no metrics. }

  - name: harm to users escalates, however sure the agent is
    script:
      consolidate: { answer: { confidence: 0.95, summary: Orders are failing., needs_person: true } }
    expect:
      status: escalated
      ended_by: { step: wake-someone, reason: Orders are failing. }

  - name: no agent can end the run before needs_person is read
    script:
      identify-services: { answer: { confidence: 0.9, summary: Two use it., services: [checkout, billing], proceed: false } }
      triage-services/checkout: &casualty { answer: { confidence: 0.9, summary: It is a casualty., proceed: false } }
      triage-services/billing: *casualty
      consolidate: { answer: { confidence: 0.95, summary: Orders are failing., needs_person: true, proceed: false } }
    expect:
      status: escalated
      ended_by: { step: wake-someone, reason: Orders are failing. }

  - name: an answer that leaves out needs_person is asked for again
    script:
      consolidate:
        - answer: { confidence: 0.95, summary: Orders are failing. }
        - answer: { confidence: 0.95, summary: Orders are failing., needs_person: true }
    expect:
      status: escalated
      calls: { consolidate: 2 }
