route:
  receiver: tocsin
  group_by: [alertname, namespace]
  group_wait: 10s
  group_interval: 1m
  repeat_interval: 1h
  routes:
    # tocsin cannot report its own death.
    - matchers: ['alertname =~ "Tocsin.*"']
      receiver: fallback

receivers:
  - name: tocsin
    webhook_configs:
      - url: http://tocsin:8480/webhook
        send_resolved: true
        http_config:
          authorization: { credentials_file: /run/secrets/sender_token }

  # A pager is better still, since it works when Slack does not.
  - name: fallback
    slack_configs:
      - api_url_file: /run/secrets/fallback_slack_url
        send_resolved: true
        text: "{{ .CommonAnnotations.summary }}"
