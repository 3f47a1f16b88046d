# yaml-language-server: $schema=../schema/test.schema.json
alert:
  labels: { alertname: HighErrorRate, severity: critical, service: checkout }
  annotations: { summary: Requests fail., description: 12% of checkout requests fail }
script:
  changes: { answer: { confidence: 0.9, summary: v42 went out ten minutes before. } }
  metrics: { answer: { confidence: 0.8, summary: Errors rise with flat traffic. } }
  logs: { answer: { confidence: 0.7, summary: A null pointer in the tax code. } }
  diagnose:
    answer: { confidence: 0.9, summary: v42 broke checkout. Roll it back. }
    verifier: { answer: { confidence: 0.85, summary: The evidence fits. } }

tests:
  - name: the diagnosis draws on all three sources, and is handed to a person
    expect:
      route: parallel-context-triage
      status: escalated
      ended_by: { step: hand-over, reason: v42 broke checkout. }
      steps: { context: completed, diagnose: completed }
      prompts:
        diagnose: ["Changes: v42 went out", "Metrics: Errors rise", "Logs: A null pointer"]
        changes: 12% of checkout requests fail
        metrics: 12% of checkout requests fail
        logs: 12% of checkout requests fail

  - name: a source that finds nothing does not silence the others
    script:
      changes: { answer: { confidence: 0.95, summary: Nothing was deployed., proceed: false } }
      metrics: { answer: { confidence: 0.95, summary: Every request fails. } }
    expect:
      status: escalated
      ended_by: { step: hand-over }
      prompts: { diagnose: ["Changes: Nothing was deployed.", "Metrics: Every request fails."] }

  - name: nor can the diagnosis keep a critical alert from a person
    script:
      diagnose:
        answer: { confidence: 0.9, summary: It will pass., proceed: false }
        verifier: { answer: { confidence: 0.9, summary: It may. } }
    expect:
      status: escalated
      ended_by: { step: hand-over, reason: It will pass. }

  - name: weak evidence escalates before any diagnosis
    script:
      metrics: { answer: { confidence: 0.1, summary: The graphs are empty. } }
    expect:
      status: escalated
      ended_by: { step: context }
      calls: { diagnose: 0 }
      messages:
        - { kind: escalation, text: The graphs are empty. }

  - name: a diagnosis that the verifier doubts is not handed over as a finding
    script:
      diagnose:
        answer: { confidence: 0.9, summary: v42 broke checkout. }
        verifier: { answer: { confidence: 0.3, summary: The errors began before v42. } }
    expect:
      status: escalated
      ended_by: { step: diagnose }
      messages:
        - { kind: escalation, text: The errors began before v42. }

  - name: a source that hangs does not cost the other two
    script:
      logs: { answer: { confidence: 0.9, summary: Too late. }, after_seconds: 3600 }
    expect:
      status: failed
      ended_by: { step: hand-over, action: escalate }
      steps: { logs: failed, diagnose: completed }
      prompts: { diagnose: "Logs: not known" }
