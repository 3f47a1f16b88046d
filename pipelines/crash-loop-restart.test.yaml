# yaml-language-server: $schema=../schema/test.schema.json
mode: live # Also while the config says shadow.

# The labels that kube-prometheus-stack gives. Only `namespace`, `pod`, `uid` and `container` are about the pod.
x-labels: &labels
  alertname: KubePodCrashLooping
  severity: warning
  namespace: shop
  container: app
  reason: CrashLoopBackOff
  job: kube-state-metrics
  service: kube-prometheus-stack-kube-state-metrics
  instance: 192.0.2.7:8080

alerts:
  - labels: { <<: *labels, pod: cart-5d8-a, uid: uid-a }
  - labels: { <<: *labels, pod: cart-5d8-b, uid: uid-b }
  - labels: { <<: *labels, pod: search-7f4-c, uid: uid-c }

x-cart: &cart
  summary: "Deployment cart: its container exits with code 1."
  text: "Deployment cart: its container exits with code 1. FATAL pool exhausted"
  unseen: []
  workload: { kind: Deployment, name: cart }
x-search: &search
  summary: "Deployment search: its container is killed for memory."
  unseen: []
  workload: { kind: Deployment, name: search }
  pod: { uid: uid-c, terminating: false }
x-gone: &gone { answer: { summary: There is no such pod., unseen: [], workload: null, pod: null } }
x-rolling: &rolling { answer: { summary: 1 of 2 are ready., rolled_out: false } }
x-recovered: &recovered { answer: { summary: 2 of 2 are ready., rolled_out: true } }
x-handed-over: &handed-over
  status: escalated
  calls: { per-workload/0/restart: 1, per-workload/1/diagnose: 1, per-workload/1/sign-off: 0 }

# Under `pods` a number is an alert. Under `per-workload`, 0 is cart and 1 is search.
script:
  pods/0/inspect: { answer: { <<: *cart, pod: { uid: uid-a, terminating: false } } }
  pods/1/inspect: { answer: { <<: *cart, pod: { uid: uid-b, terminating: false } } }
  pods/2/inspect: { answer: *search }
  diagnose: { answer: { confidence: 0.9, summary: Its connection pool is stuck., restart: true } }
  sign-off: approve
  restart: { answer: Began a rolling restart. }
  rollout: *recovered

tests:
  - name: the Deployment that owns the pods is restarted once, and watched until it recovers
    script:
      rollout: [*rolling, *rolling, *recovered]
    expect:
      route: crash-loop-restart
      status: completed
      calls: { sign-off: 2, restart: 2, per-workload/0/rollout: 3 }
      prompts:
        per-workload/0/diagnose: { contains: [cart-5d8-a, cart-5d8-b, FATAL pool exhausted], lacks: [search, kube-state-metrics] }
        per-workload/0/sign-off: Restart shop/cart? Its connection pool is stuck.
      requests:
        per-workload/0/restart: { tool: kubernetes/restart, input: { namespace: shop, workload: Deployment/cart } }
        per-workload/1/restart: { input: { namespace: shop, workload: Deployment/search } }
      messages:
        - { kind: approval, count: 2 }

  - name: a rejection spares that Deployment, and the other goes on
    script:
      per-workload/0/sign-off: reject
    expect:
      status: completed
      calls: { per-workload/0/restart: 0, per-workload/1/restart: 1 }

  - name: when nobody decides, nothing is restarted and it escalates
    script:
      sign-off: expire
    expect:
      status: escalated
      ended_by: { step: sign-off, reason: timed out }
      calls: { restart: 0 }
      messages:
        - { kind: escalation, text: It still fires after 15 min }

  - name: a Deployment that a restart would not help escalates, once the other is done
    script:
      per-workload/1/diagnose: { answer: { confidence: 0.9, summary: Its image is missing., restart: false } }
    expect:
      <<: *handed-over
      ended_by: { step: hand-over, reason: "Deployment shop/search was not restarted: Its image is missing." }

  - name: an agent that sees nothing to do cannot keep that from a person
    script:
      diagnose: { answer: { confidence: 0.9, summary: Its image is missing., restart: false, proceed: false } }
    expect:
      status: escalated
      ended_by: { step: hand-over, reason: [shop/cart, shop/search] }

  - name: a StatefulSet is diagnosed and handed over
    script:
      pods/2/inspect: { answer: { <<: *search, workload: { kind: StatefulSet, name: search } } }
    expect:
      <<: *handed-over
      ended_by: { reason: StatefulSet shop/search was not restarted }

  - name: so is a DaemonSet
    script:
      pods/2/inspect: { answer: { <<: *search, workload: { kind: DaemonSet, name: search } } }
    expect:
      <<: *handed-over
      ended_by: { reason: DaemonSet shop/search was not restarted }

  - name: so is a Job
    script:
      pods/2/inspect: { answer: { <<: *search, workload: { kind: Job, name: search } } }
    expect:
      <<: *handed-over
      ended_by: { reason: Job shop/search was not restarted }

  - name: so is a bare pod
    script:
      pods/2/inspect: { answer: { <<: *search, workload: { kind: Pod, name: search-7f4-c } } }
    expect:
      <<: *handed-over
      ended_by: { reason: Pod shop/search-7f4-c was not restarted }

  - name: a pod that is gone is left out
    script:
      pods/2/inspect: *gone
    expect:
      status: completed
      calls: { diagnose: 1, restart: 1 }

  - name: pods that are gone, replaced or leaving restart nothing
    script:
      pods/0/inspect: *gone
      pods/1/inspect: { answer: { <<: *cart, pod: { uid: another, terminating: false } } }
      pods/2/inspect: { answer: { <<: *search, pod: { uid: uid-c, terminating: true } } }
    expect:
      status: stopped
      ended_by: { step: pods-gone }
      calls: { diagnose: 0, restart: 0 }

  - name: namesakes in two namespaces are each restarted in their own
    alerts:
      - labels: { <<: *labels, pod: cart-5d8-a, uid: uid-a }
      - labels: { <<: *labels, pod: cart-5d8-b, uid: uid-b }
      - labels: { <<: *labels, pod: cart-5d8-a, namespace: staging }
    script:
      pods/2/inspect: { answer: { <<: *cart, pod: { uid: uid-d, terminating: false } } }
    expect:
      status: completed
      requests:
        per-workload/0/restart: { input: { namespace: shop, workload: Deployment/cart } }
        per-workload/1/restart: { input: { namespace: staging, workload: Deployment/cart } }

  - name: a cluster that refuses the token is reported, and its pods are handed over
    script:
      inspect: { error: "HTTP 403: pods is forbidden" }
    expect:
      status: failed
      ended_by: { step: hand-over, reason: Pods in shop were not restarted }
      calls: { diagnose: 1, restart: 0 }
      messages:
        - { kind: escalation, text: "403" }

  - name: with no model, what was found is still posted
    script:
      diagnose: { error: providers.main.api_key is not set, retryable: false }
    expect:
      status: failed
      calls: { restart: 0 }
      messages:
        - { kind: failure, text: [api_key is not set, its container exits with code 1] }

  - name: a Deployment that never recovers is reported
    script:
      per-workload/0/rollout: *rolling
    expect:
      status: failed
      ended_by: { step: per-workload/0/recovery }
      calls: { per-workload/0/restart: 1, per-workload/0/rollout: 20 }
      messages:
        - { kind: failure, text: was done }

  - name: a restart with an unknown outcome is not sent again
    script:
      per-workload/0/restart: { error: "HTTP 503: the server is shutting down" }
    expect:
      status: escalated
      ended_by: { step: per-workload/0/restart, reason: check by hand }
      calls: { per-workload/0/restart: 1 }

  - name: an alert whose pod label is the exporter's goes to plain triage
    alert:
      labels: { <<: *labels, namespace: monitoring, pod: kube-state-metrics-0, exported_pod: cart-5d8-a }
    expect: { route: triage }
