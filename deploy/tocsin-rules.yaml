# Prometheus alert rules for tocsin itself. Route them past tocsin: it cannot report its own death.
groups:
  - name: tocsin
    rules:
      - alert: TocsinDown
        expr: absent(up{job="tocsin"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No tocsin replica answers. Alerts sent to it reach nobody." }
      - alert: TocsinCannotStore
        expr: sum(rate(tocsin_webhook_requests_total{code=~"5.."}[5m])) > 0 or min(tocsin_database_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "tocsin cannot use its database. Its status page and its log say why." }
      - alert: TocsinMessagesStuck
        expr: max(tocsin_outbox_oldest_seconds) > 300
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A message has waited over 5 minutes for Slack or a webhook. The console's status page says why." }
      - alert: TocsinNotDelivering
        expr: max(tocsin_outbox_delivering) == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "No tocsin replica is delivering messages, so nobody is mentioned or paged." }
      - alert: TocsinRefusingAlerts
        expr: sum by (code) (increase(tocsin_webhook_requests_total{code=~"4.."}[15m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "tocsin answers a sender with {{ $labels.code }}. Its log has the cause." }
      - alert: TocsinQueueSlow
        expr: max(tocsin_queue_oldest_seconds) > 600 and max(tocsin_paused) == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Runs wait over 10 minutes to begin. Raise the concurrency limits or add a replica." }
      - alert: TocsinRunsFailing
        expr: >-
          sum by (pipeline) (increase(tocsin_runs_ended_total{status="failed"}[1h]))
          / sum by (pipeline) (increase(tocsin_runs_ended_total[1h])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Most runs of {{ $labels.pipeline }} fail." }
      - alert: TocsinGatewayDown
        expr: min by (executor) (tocsin_executor_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.executor }} hangs, or cannot be reached. See tocsin's status page." }
      - alert: TocsinReloadFailed
        expr: min(tocsin_reload_successful) == 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The pipeline files do not load, and an older set is serving. Run tocsin check." }
      - alert: TocsinReplicasDisagree
        expr: max(tocsin_replicas_disagreeing) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Replicas serve different pipeline files. The console's status page says which." }
      - alert: TocsinPaused
        expr: max(tocsin_paused) == 1
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "tocsin has been paused for an hour, and triages nothing." }
