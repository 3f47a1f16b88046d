# Posts an Adaptive Card to Microsoft Teams when a run escalates or fails, and when the alert resolves.
# In Teams, make a workflow with the trigger "When a Teams webhook request is received".
# Put this in tocsin.yaml, and set TEAMS_WEBHOOK_URL to that workflow's URL.
notifications:
  escalate: &card
    channel: webhook
    config:
      url: '${TEAMS_WEBHOOK_URL}'
      json:
        type: message
        attachments:
          - contentType: application/vnd.microsoft.card.adaptive
            content:
              type: AdaptiveCard
              version: '1.2'
              # A TextRun shows its text as it is, where a TextBlock would read Markdown links in it.
              # The slices keep the card under Teams' size limit.
              body:
                - type: RichTextBlock
                  inlines:
                    - { type: TextRun, weight: bolder, text: '{{ status | capitalize }}: {{ summary[:300] }}' }
                - type: RichTextBlock
                  inlines:
                    - { type: TextRun, text: "{{ reason[:2000] }} {{ '' if step_summary in reason else step_summary[:2000] }}" }
              actions:
                - { type: Action.OpenUrl, title: Open in tocsin, url: '{{ run_url }}' }
  resolved: *card
