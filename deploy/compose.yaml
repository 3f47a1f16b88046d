# tocsin with Prometheus and Alertmanager. Put the secrets in deploy/.env; docs/deploying.md has the steps.
name: tocsin

services:
  tocsin:
    build: ..
    restart: unless-stopped
    init: true # Reaps what MCP servers leave behind.
    stop_grace_period: 40s # Longer than server.shutdown_grace_seconds.
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:8480:8480"]
    env_file: [{ path: .env, required: false }]
    environment:
      SENDER_TOKEN: ${SENDER_TOKEN:?make one with openssl rand -hex 24}
      OPERATOR_TOKEN: ${OPERATOR_TOKEN:?make one with openssl rand -hex 24}
      ALERTMANAGER_URL: http://alertmanager:9093
      PROMETHEUS_URL: http://prometheus:9090
    volumes:
      - ./tocsin.yaml:/app/config/tocsin.yaml:ro
      - ../pipelines:/app/pipelines:ro
      - ../steps:/app/steps:ro
      - tocsin:/app/data

  # Neither of these waits for tocsin: they must be there to report that it is not.
  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command: [--config.file=/etc/alertmanager/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    ports: ["127.0.0.1:9093:9093"]
    secrets: [sender_token, fallback_slack_url]
    volumes:
      - ./compose/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./tocsin-rules.yaml:/etc/prometheus/tocsin-rules.yaml:ro
      - ./compose/rules:/etc/prometheus/rules:ro
      - prometheus:/prometheus

secrets:
  sender_token: { environment: SENDER_TOKEN }
  fallback_slack_url: { environment: FALLBACK_SLACK_URL }

x-required: ${FALLBACK_SLACK_URL:?a Slack incoming webhook, for alerts about tocsin itself}

volumes:
  tocsin:
  alertmanager:
  prometheus:
