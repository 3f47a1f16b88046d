tests:
  - name: quiet logs do not silence the graphs
    alert:
      labels: { alertname: HighErrorRate, service: checkout }
      annotations: { summary: Requests fail., description: 12% of checkout requests fail. }
    script:
      graphs: { answer: { confidence: 0.9, summary: Every request fails. } }
      errors: { answer: { confidence: 0.9, summary: Nothing is new., proceed: false } }
    expect:
      status: escalated
      ended_by: { reason: Every request fails. }
      prompts: { graphs: 12% of checkout requests fail., errors: 12% of checkout requests fail. }
