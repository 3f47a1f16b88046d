# Three teams on one shared file, steps/restart.yaml. See docs/shared-steps.md.
providers:
  anthropic:
    type: anthropic
    api_key: ${ANTHROPIC_API_KEY}

agents:
  triage:
    model: anthropic/claude-sonnet-5-5
    instructions: You triage production alerts. Lower your confidence when you could not check.
  databases:
    model: anthropic/claude-sonnet-5-5
    instructions: You triage alerts about data stores. A restart loses their caches, so advise one only as a last resort.

slack:
  bot_token: ${SLACK_BOT_TOKEN:-}
  app_token: ${SLACK_APP_TOKEN:-}
