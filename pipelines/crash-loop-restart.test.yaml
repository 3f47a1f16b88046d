# yaml-language-server: $schema=../schema/test.schema.json
mode: live # Also while the config says shadow.
alerts:
  - labels: { alertname: KubePodCrashLooping, namespace: shop, service: cart, pod: cart-1 }
  - labels: { alertname: KubePodCrashLooping, namespace: shop, service: search, pod: search-1 }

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

script:
  diagnose: { answer: { confidence: 0.9, summary: Its connection pool is stuck., restart: true } }
  sign-off: approve
  restart: { response: { status: 200 } }
  rollout: *recovered

tests:
  - name: each approved service is restarted, and watched until it recovers
    script:
      rollout: [*rolling, *rolling, *recovered]
    expect:
      route: crash-loop-restart
      status: completed
      calls: { sign-off: 2, restart: 2, per-service/cart/rollout: 3 }
      prompts:
        per-service/cart/diagnose: { contains: cart-1, lacks: search-1 }
        per-service/cart/sign-off: Restart cart? Its connection pool is stuck.
      requests:
        per-service/cart/restart:
          method: PATCH
          url: ${KUBE_API_URL}/apis/apps/v1/namespaces/shop/deployments/cart
      messages:
        - { kind: approval, count: 2 }

  - name: a rejection spares that service, and the other goes on
    script:
      per-service/cart/sign-off: reject
    expect:
      status: completed
      calls: { per-service/cart/restart: 0, per-service/search/restart: 1 }

  - name: when nobody decides, nothing is restarted and it escalates
    script:
      sign-off: expire
    expect:
      status: escalated
      ended_by: { step: sign-off, reason: timed out }
      calls: { restart: 0 }
      messages:
        - { kind: escalation, text: It still fires after 15 min }

  - name: a service that a restart would not help escalates, once the other is done
    script:
      per-service/search/diagnose: { answer: { confidence: 0.9, summary: Its image is missing., restart: false } }
    expect:
      status: escalated
      ended_by: { step: no-restart-would-help, reason: "search: Its image is missing." }
      calls: { per-service/cart/restart: 1, per-service/search/sign-off: 0 }

  - name: a Deployment that never recovers is reported
    script:
      per-service/cart/rollout: *rolling
    expect:
      status: failed
      ended_by: { step: per-service/cart/recovery }
      calls: { per-service/cart/restart: 1, per-service/cart/rollout: 20 }
      messages:
        - { kind: failure, text: was done }

  - name: a restart with an unknown outcome is not sent again
    script:
      per-service/cart/restart: { response: { status: 503 } }
    expect:
      status: escalated
      ended_by: { step: per-service/cart/restart, reason: check by hand }
      calls: { per-service/cart/restart: 1 }

  - name: alerts from two namespaces restart nothing
    alerts:
      - labels: { alertname: KubePodCrashLooping, namespace: shop, service: cart, pod: cart-1 }
      - labels: { alertname: KubePodCrashLooping, namespace: staging, service: cart, pod: cart-2 }
    expect:
      status: failed
      calls: { sign-off: 0, restart: 0 }
