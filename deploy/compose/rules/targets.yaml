# Every file in this folder is loaded, and its alerts go to tocsin.
groups:
  - name: targets
    rules:
      - alert: TargetDown
        expr: up{job!="tocsin"} == 0
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "Prometheus cannot scrape {{ $labels.job }} at {{ $labels.instance }}." }
