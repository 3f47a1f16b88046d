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

x-owner: &owner { apiVersion: apps/v1, controller: true }
x-cart-set: &cart-set [{ <<: *owner, kind: ReplicaSet, name: cart-5d8 }]
x-search-pod: &search-pod { namespace: shop, name: search-7f4-c, uid: uid-c }
x-gone: &gone { response: { status: 404, body: { kind: Status, metadata: {}, reason: NotFound } } }
x-rolling: &rolling
  response:
    body:
      metadata: { generation: 8 }
      spec: { replicas: 2 }
      status: { observedGeneration: 8, replicas: 3, updatedReplicas: 1, availableReplicas: 1 }
x-recovered: &recovered
  response:
    body:
      metadata: { generation: 8 }
      spec: { replicas: 2 }
      status: { observedGeneration: 8, replicas: 2, updatedReplicas: 2, availableReplicas: 2 }
x-handed-over: &handed-over
  status: escalated
  calls: { per-workload/0/restart: 1, per-workload/1/diagnose: 1, per-workload/1/sign-off: 0 }

# Under `owners` a number is an alert. Under `per-workload`, 0 is cart and 1 is search.
script:
  owners/0/pod:
    response: { body: { metadata: { namespace: shop, name: cart-5d8-a, uid: uid-a, ownerReferences: *cart-set } } }
  owners/1/pod:
    response: { body: { metadata: { namespace: shop, name: cart-5d8-b, uid: uid-b, ownerReferences: *cart-set } } }
  owners/2/pod:
    response: { body: { metadata: { <<: *search-pod, ownerReferences: [{ <<: *owner, kind: ReplicaSet, name: search-7f4 }] } } }
  replica-set:
    response: { body: { metadata: { ownerReferences: [{ <<: *owner, kind: Deployment, name: cart }] } } }
  owners/2/replica-sets/*/replica-set:
    response: { body: { metadata: { ownerReferences: [{ <<: *owner, kind: Deployment, name: search }] } } }
  diagnose: { answer: { confidence: 0.9, summary: Its connection pool is stuck., restart: true } }
  sign-off: approve
  restart: { response: { status: 200 } }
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
        per-workload/0/diagnose: { contains: [cart-5d8-a, cart-5d8-b], lacks: [search, kube-state-metrics] }
        per-workload/0/sign-off: Restart shop/cart? Its connection pool is stuck.
      requests:
        per-workload/0/restart:
          method: PATCH
          url: ${KUBE_API_URL}/apis/apps/v1/namespaces/shop/deployments/cart
        per-workload/1/restart:
          url: ${KUBE_API_URL}/apis/apps/v1/namespaces/shop/deployments/search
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
      owners/2/pod:
        response: { body: { metadata: { <<: *search-pod, ownerReferences: [{ <<: *owner, kind: StatefulSet, name: search }] } } }
    expect:
      <<: *handed-over
      ended_by: { reason: StatefulSet shop/search was not restarted }

  - name: so is a DaemonSet
    script:
      owners/2/pod:
        response: { body: { metadata: { <<: *search-pod, ownerReferences: [{ <<: *owner, kind: DaemonSet, name: search }] } } }
    expect:
      <<: *handed-over
      ended_by: { reason: DaemonSet shop/search was not restarted }

  - name: so is a Job
    script:
      owners/2/pod:
        response:
          body: { metadata: { <<: *search-pod, ownerReferences: [{ <<: *owner, apiVersion: batch/v1, kind: Job, name: search }] } }
    expect:
      <<: *handed-over
      ended_by: { reason: Job shop/search was not restarted }

  - name: so is a bare pod
    script:
      owners/2/pod: { response: { body: { metadata: *search-pod } } }
    expect:
      <<: *handed-over
      ended_by: { reason: Pod shop/search-7f4-c was not restarted }

  - name: so is a ReplicaSet that another controller owns, whatever that is called
    script:
      owners/2/replica-sets/*/replica-set:
        response:
          body: { metadata: { ownerReferences: [{ <<: *owner, apiVersion: example.com/v1, kind: Deployment, name: search }] } }
    expect:
      <<: *handed-over
      ended_by: { reason: "example.com/v1:Deployment shop/search was not restarted" }

  - name: a pod that is gone is left out
    script:
      owners/2/pod: *gone
    expect:
      status: completed
      calls: { diagnose: 1, restart: 1 }

  - name: pods that are gone, replaced or leaving restart nothing
    script:
      owners/0/pod: *gone
      owners/1/pod:
        response: { body: { metadata: { namespace: shop, name: cart-5d8-b, uid: another, ownerReferences: *cart-set } } }
      owners/2/pod:
        response: { body: { metadata: { <<: *search-pod, deletionTimestamp: "2027-01-01T00:00:00Z" } } }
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
      owners/2/pod:
        response: { body: { metadata: { namespace: staging, name: cart-5d8-a, uid: uid-d, ownerReferences: *cart-set } } }
      owners/2/replica-sets/*/replica-set:
        response: { body: { metadata: { ownerReferences: [{ <<: *owner, kind: Deployment, name: cart }] } } }
    expect:
      status: completed
      requests:
        per-workload/0/restart: { url: "${KUBE_API_URL}/apis/apps/v1/namespaces/shop/deployments/cart" }
        per-workload/1/restart: { url: "${KUBE_API_URL}/apis/apps/v1/namespaces/staging/deployments/cart" }

  - name: a cluster that refuses the token is reported
    script:
      owners/0/pod: { response: { status: 403, body: pods is forbidden } }
    expect:
      status: failed
      calls: { restart: 0 }
      messages:
        - { kind: failure, text: "403" }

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
      per-workload/0/restart: { response: { status: 503 } }
    expect:
      status: escalated
      ended_by: { step: per-workload/0/restart, reason: check by hand }
      calls: { per-workload/0/restart: 1 }

  - name: an alert whose pod label is the exporter's goes to plain triage
    alert:
      labels: { <<: *labels, namespace: monitoring, pod: kube-state-metrics-0, exported_pod: cart-5d8-a }
    expect: { route: triage }
