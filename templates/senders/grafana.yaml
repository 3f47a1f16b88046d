# A contact point for Grafana. Put this in its provisioning/alerting folder, set TOCSIN_SENDER_TOKEN in Grafana's
# environment to the text of data/sender.token, and choose "tocsin" in a notification policy.
# There is no policy here, since a provisioned one would replace all of yours.
apiVersion: 1
contactPoints:
  - orgId: 1
    name: tocsin
    receivers:
      - uid: tocsin
        type: webhook
        disableResolveMessage: false # A resolve withdraws the incident's approvals.
        settings:
          url: http://127.0.0.1:8480/webhook
          httpMethod: POST
          authorization_scheme: Bearer
          authorization_credentials: $TOCSIN_SENDER_TOKEN
