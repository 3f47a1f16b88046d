global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/tocsin-rules.yaml
  - /etc/prometheus/rules/*.yaml

alerting:
  alertmanagers:
    - static_configs: [{ targets: ["alertmanager:9093"] }]

scrape_configs:
  - job_name: tocsin # The rule TocsinDown looks for this name.
    static_configs: [{ targets: ["tocsin:8480"] }]
  - job_name: alertmanager
    static_configs: [{ targets: ["alertmanager:9093"] }]
