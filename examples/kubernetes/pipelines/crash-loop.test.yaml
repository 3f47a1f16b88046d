x-labels: &labels { alertname: KubePodCrashLooping, namespace: shop, service: kube-prometheus-stack-kube-state-metrics }
x-agrees: &agrees { answer: { confidence: 0.9, summary: The log says so. } }
x-hopeless: &hopeless
  answer: { confidence: 0.9, summary: Its image is missing., replace: false, proceed: false }
  verifier: *agrees
alerts:
  - labels: { <<: *labels, pod: cart-1 }
  - labels: { <<: *labels, pod: search-1 }

tests:
  - name: each pod of the group is looked at, and only the approved one is deleted
    script:
      per-pod/0/diagnose: { answer: { confidence: 0.9, summary: It holds a stale lock., replace: true }, verifier: *agrees }
      per-pod/1/diagnose: *hopeless
      sign-off: approve
      replace-pod: { answer: { confidence: 1, summary: Deleted. } }
    expect:
      status: escalated
      ended_by: { reason: "A new search-1 would not help: Its image is missing." }
      calls: { replace-pod: 1 }
      prompts: { replace-pod: Delete pod cart-1 in namespace shop }

  - name: an agent that sees nothing to do cannot keep that from a person
    script: { diagnose: *hopeless }
    expect:
      status: escalated
      ended_by: { reason: [cart-1, search-1] }
