# Each name starts with its outcome, and after a bar stands what the report must say.
alert: { labels: { team: shop } }
x-two: &two { answer: { confidence: 0.9, summary: Two are down., services: [cart, eu/search] } }
x-sure: &sure { answer: { confidence: 0.9, summary: Fine. } }
script:
  look: *two
  probe: { response: { body: { known: true } } }
  ok: approve
  restart: { response: { status: 202 } }
tests:
  - name: passed with every kind of expectation
    expect:
      route: fix
      status: completed
      ended_by: null
      steps: { restart: completed, each/eu/search/restart: completed, each/cart: completed }
      calls: { restart: 2, each/0/restart: 1 }
      prompts: { look: { equals: 'What is  wrong with shop?' }, each/cart/ok: { contains: cart, lacks: search } }
      requests: { each/1/restart: { url: '${API}/restart', json: { service: eu/search } } }
      messages: [{ kind: approval, to: '#shop', mention: U0ONCALL, count: 2 }, { kind: ending, mention: [] }]
  - name: passed after a timeout, an error and a restating
    script:
      look: [{ <<: *sure, after_seconds: 61 }, { error: busy }, { answer: No idea. }, { answer: 'So: {"confidence": 1, "summary": "x"}' }]
    expect: { status: completed, calls: { look: 4, restart: 0 }, prompts: { look: [Restate it, No idea.] } }
  - name: passed with an error that is not retryable
    script: { look: { error: no such agent, retryable: false } }
    expect: { status: failed, calls: { look: 1 }, steps: { each: not_reached, each/cart/ok: not_reached } }
  - name: passed with a verifier that is retried alone
    script:
      look: { answer: { confidence: 0.8, summary: Hm. }, verifier: [{ error: busy }, { answer: { confidence: 0.2 } }] }
    expect:
      calls: { look: 1 }
      ended_by: { step: look, action: escalate, reason: '0.2' }
      messages: [{ channel: webhook, request: { url: '${PAGER_URL}' } }]
  - name: passed with the step's own accept and expect
    script: { each/cart/probe: { response: { status: 503, body: { known: false } } } }
    expect: { status: escalated, ended_by: { step: each/cart/probe } }
  - name: passed with a side effect that is sent again only if it never arrived
    script: { each/cart/restart: [{ error: refused, not_sent: true }, { response: { status: 429 } }, { error: lost }] }
    expect: { status: escalated, calls: { each/cart/restart: 3 }, ended_by: { reason: check by hand } }
  - name: passed with too few approvers
    script: { ok: { approval: approve, by: [U1, U1] } }
    expect: { ended_by: { reason: timed out after 1800 s }, calls: { restart: 0 } }
  - name: passed with a rejection
    script: { ok: { approval: reject, by: U1, comment: not now } }
    expect: { status: aborted, messages: [{ kind: abort, text: 'Called off: rejected by U1: not now' }] }
  - name: passed over budget
    script: { look: { <<: *two, tokens: 1001 } }
    expect: { status: escalated, calls: { restart: 0 } }
  - name: passed in shadow mode
    mode: shadow
    expect: { status: stopped, calls: { ok: 0 } }
  - name: passed unmatched, from a file
    alert_file: body.json
    expect: { route: none, messages: [{ kind: unmatched, text: No pipeline matched }] }
  - name: passed by hand
    alert: { labels: {} }
    pipeline: fix
    expect: { route: none, status: completed }

  - { name: failed route | needs team="shop", alert: { labels: {} }, expect: { route: fix } }
  - { name: failed no run | no pipeline matches, alert: { labels: {} }, expect: { calls: { restart: 0 } } }
  - { name: failed ending | it reached its end, expect: { ended_by: { action: abort } } }
  - { name: failed no ending | abort at each/0/ok, script: { ok: reject }, expect: { ended_by: null } }
  - { name: failed ending step | each/1/ok, script: { each/1/ok: reject }, expect: { ended_by: { step: each/cart/ok } } }
  - { name: failed one branch | aborted, script: { each/1/ok: reject }, expect: { steps: { ok: completed } } }
  - { name: failed unreached | not_reached, script: { look: *sure }, expect: { steps: { restart: completed } } }
  - { name: failed calls | 2, expect: { calls: { restart: 0 } } }
  - { name: failed prompt | wrong with shop, expect: { prompts: { look: billing } } }
  - { name: failed lacks | Restart cart, expect: { prompts: { ok: { lacks: cart } } } }
  - { name: failed lacks of nothing | never called, script: { look: *sure }, expect: { prompts: { ok: { lacks: x } } } }
  - { name: failed request | "hard":true, expect: { requests: { restart: { json: { hard: false } } } } }
  - { name: failed unsent request | never called, mode: shadow, expect: { requests: { restart: { method: POST } } } }
  - { name: failed message | Completed, expect: { messages: [{ kind: escalation }] } }
  - { name: failed mention | U0ONCALL, expect: { messages: [{ kind: approval, mention: [] }] } }
  - name: failed template | could not be rendered
    alert: { labels: { team: shop, broken: 1 } }
    script: { ok: reject }
    expect: { status: aborted }

  - { name: error step | did you mean "restart", expect: { calls: { restrat: 0 } } }
  - { name: error path | did you mean "each/cart/restart", expect: { calls: { each/cart/restrat: 0 } } }
  - { name: error item | did you mean "cart", expect: { calls: { each/crat/restart: 0 } } }
  - { name: error script | did you mean "look", script: { loook: *sure }, expect: { status: completed } }
  - { name: error script item | no branch "2", script: { each/2/ok: reject }, expect: { status: completed } }
  - { name: error group | not a step that is called, expect: { calls: { each: 0 } } }
  - { name: error turn | takes "approval", script: { ok: *sure }, expect: { status: completed } }
  - { name: error pipeline | did you mean "fix", expect: { route: fox } }
  - { name: error variable | did you mean "API", env: { APY: x }, expect: { status: completed } }
  - { name: error list | this list has 1 turn, script: { look: [{ error: busy }] }, expect: { status: failed } }
  - name: error unscripted | the verifier of "look", which has no script
    script: { look: { answer: { confidence: 0.8, summary: Hm. } } }
    expect: { status: failed }
