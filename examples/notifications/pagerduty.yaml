# Pages through PagerDuty's Events API v2, and acknowledges and resolves the page with the incident.
# Put this in tocsin.yaml, and set PAGERDUTY_ROUTING_KEY to the integration key of a service.
notifications:
  # A failure uses `escalate` too, unless there is a `failure` entry.
  escalate: &page
    channel: webhook
    config: &trigger
      # In the EU service region, set PAGERDUTY_URL to https://events.eu.pagerduty.com.
      url: &url '${PAGERDUTY_URL:-https://events.pagerduty.com}/v2/enqueue'
      json:
        routing_key: '${PAGERDUTY_ROUTING_KEY}'
        event_action: trigger
        # One page however often it is sent, and a new one when the incident reopens or gets more severe.
        dedup_key: 'tocsin-{{ page_key }}'
        client: tocsin
        client_url: '{{ run_url }}'
        payload:
          # PagerDuty takes 1,024 characters here, and four severities only.
          summary: '{{ summary[:200] }}: {{ reason[:300] }}'
          # A missing or unknown severity also has rank 3. It might be grave, so it goes as critical.
          severity: >-
            {{ 'error' if severity_rank == 2 else 'info' if severity_rank == 4 else 'warning' if severity_rank == 3
            and (severity or '') | lower | replace('-', '') | replace('_', '') | replace(' ', '')
            in ['warning', 'warn', 'medium', 'moderate', 'average', 'minor', 'ticket', 'p3', 'sev3', 's3']
            else 'critical' }}
          source: "{{ (labels.instance or labels.service or 'tocsin')[:200] }}"
          custom_details:
            pipeline: '{{ pipeline_name }}'
            finding: '{{ step_summary[:4000] }}'
  # Only a critical incident's approval wakes someone.
  approval:
    channel: webhook
    when: severity_rank == 1
    config: *trigger
  # Slack has not taken an escalation or an approval request for five minutes.
  undelivered: *page
  acknowledged:
    channel: webhook
    config:
      url: *url
      json:
        routing_key: '${PAGERDUTY_ROUTING_KEY}'
        event_action: acknowledge
        dedup_key: 'tocsin-{{ page_key }}'
  resolved:
    channel: webhook
    config:
      url: *url
      json:
        routing_key: '${PAGERDUTY_ROUTING_KEY}'
        event_action: resolve
        dedup_key: 'tocsin-{{ page_key }}'
