name: fix
trigger: { match: { team: shop } }
slack: { channel: '#shop', mention: [U0ONCALL] }
budget: { max_tokens: 1000 }
notifications:
  escalate: { channel: webhook, config: { url: '${PAGER_URL}', json: { why: '{{ reason }}' } } }
  notify: { channel: slack, template: '{{ 1 / 0 if labels.broken else "Called off: " ~ reason }}' }
steps:
  - name: look
    executor: gateway
    executor_config: { agent: triage }
    on_error: retry
    max_retries: 2
    timeout_seconds: 60
    prompt_template: 'What is wrong with {{ labels.team }}?'
    verifier: { executor: audit, trigger: { confidence_below: 0.85 } }
  - fan_out:
      name: each
      over: steps.look.services | default([])
      steps:
        - name: probe
          executor: http
          executor_config: { url: 'https://${HOST}:${PORT}/{{ item }}', accept: [503], expect: response.body.known }
        - { name: ok, executor: human, executor_config: { min_approvals: 2 }, prompt_template: 'Restart {{ item }}?' }
        - name: restart
          executor: http
          on_error: retry
          executor_config: { method: POST, url: '${API}/restart', json: { service: '{{ item }}', hard: true } }
