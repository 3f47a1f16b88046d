# Sends alerts to tocsin as well as to whoever gets them today. Merge it into your alertmanager.yml.
route:
  receiver: on-call
  routes:
    - receiver: tocsin
      matchers: ['alertname !~ "Tocsin.*"'] # tocsin cannot report its own death.
      group_by: [alertname, cluster, namespace] # A group becomes one incident and one Slack thread.
      group_wait: 30s
      group_interval: 1m # How soon tocsin hears of a new alert in a group, or of a resolve.
      repeat_interval: 1h # Keep it well under tocsin's incidents.expire_after_seconds, which is a day.
      continue: true
    # Your own routes go here. End with this one: once any route has matched, the top receiver is not used.
    - receiver: on-call

receivers:
  - name: on-call # Stands for the receiver that pages you today. As it is written here, it tells nobody.
  - name: tocsin
    webhook_configs:
      - url: http://127.0.0.1:8480/webhook
        send_resolved: true # A resolve withdraws the incident's approvals.
        max_alerts: 0 # A list that was cut short cannot resolve an incident.
        http_config:
          authorization:
            # The first `tocsin serve` makes this file. Copy it to where Alertmanager can read it.
            credentials_file: ../data/sender.token
