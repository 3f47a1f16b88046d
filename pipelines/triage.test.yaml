# yaml-language-server: $schema=../schema/test.schema.json
# Run these with `tocsin test`. docs/testing.md explains every key.
alert:
  labels: { alertname: DiskFull, severity: warning, instance: db-1 }
  annotations: { summary: db-1 is 97% full }

tests:
  - name: a sure answer that can wait wakes nobody
    script:
      first-look:
        answer: { confidence: 0.9, summary: Old logs fill the disk., needs_person: false }
    expect:
      route: triage
      status: completed
      steps: { first-look: completed, wake-someone: skipped }
      prompts: { first-look: "This alert is firing: db-1 is 97% full" }
      messages:
        - { kind: ending, text: Old logs fill the disk. }
        - { kind: escalation, count: 0 }

  - name: the agent is told the real cause of last time
    history:
      - { mark: wrong, cause: A backup filled it. }
    script:
      first-look:
        answer: { confidence: 0.9, summary: The backup again., needs_person: false }
    expect:
      prompts: { first-look: A backup filled it. }

  - name: the agent is told what the rest of the outage has found
    related:
      - { title: NodeDown, finding: Its disk controller failed. }
    script:
      first-look:
        answer: { confidence: 0.9, summary: A victim of NodeDown., needs_person: false }
    expect:
      prompts: { first-look: Its disk controller failed. }

  - name: an unsure answer escalates
    script:
      first-look:
        answer: { confidence: 0.55, summary: It might be logs., needs_person: false }
    expect:
      status: escalated
      ended_by: { step: first-look, action: escalate }
      messages:
        - { kind: escalation, text: [It might be logs., threshold 0.6] }

  - name: a sure answer that cannot wait escalates
    script:
      first-look:
        answer: { confidence: 0.95, summary: Writes will fail within the hour., needs_person: true }
    expect:
      status: escalated
      ended_by: { step: wake-someone, reason: Writes will fail within the hour. }

  - name: so does one that sees nothing more for an agent to do
    script:
      first-look:
        answer: { confidence: 0.95, summary: Only a person can free space., needs_person: true, proceed: false }
    expect:
      status: escalated
      ended_by: { step: wake-someone, reason: Only a person can free space. }

  - name: an answer that leaves out needs_person is asked for again
    script:
      first-look:
        - answer: { confidence: 0.9, summary: Old logs fill the disk. }
        - answer: { confidence: 0.9, summary: Old logs fill the disk., needs_person: false }
    expect:
      status: completed
      calls: { first-look: 2 }
      prompts: { first-look: '"needs_person" must be true or false.' }

  - name: an agent that is down is retried, and then a person is told
    script:
      first-look: { error: the model is overloaded }
    expect:
      status: failed
      calls: { first-look: 4 }
      messages:
        - { kind: failure, text: the model is overloaded }

  # A source counts as set up where one of its steps is scripted.
  - name: the agent starts from what the sources found
    alert:
      labels: { alertname: KubeDeploymentReplicasMismatch, cluster: eu, namespace: shop, deployment: cart }
      annotations: { runbook_url: "https://wiki.example.com/runbooks/replicas" }
    script:
      cluster: { answer: "Deployment cart: its image cart:v7 cannot be pulled." }
      runbook: { answer: Check the image's tag. }
      moved: { answer: No pod's series moved. }
      first-look:
        answer: { confidence: 0.9, summary: The tag is wrong., needs_person: false }
    expect:
      status: completed
      prompts: { first-look: [cannot be pulled, Check the image's tag., No pod's series moved.] }
      requests:
        cluster: { input: { namespace: shop, workload: cart } }
        moved: { input: { selector: '{namespace="shop", cluster=~"\\Qeu\\E|"}', by: pod } }

  - name: with no model, what was found is still posted
    alert:
      labels: { alertname: KubePodNotReady, namespace: shop, pod: cart-5d8-a }
    script:
      cluster:
        answer: { summary: "Deployment cart: it cannot be scheduled.", evidence: ["0/3 nodes are available"] }
      first-look: { error: providers.main.api_key is not set, retryable: false }
    expect:
      status: failed
      requests: { cluster: { input: { pod: cart-5d8-a } } }
      messages:
        - { kind: failure, text: [it cannot be scheduled, 0/3 nodes are available] }
