# At https://api.slack.com/apps, choose "Create New App", then "From a manifest", and paste this.
# Give each tocsin installation its own app: Slack hands a click to any one of an app's sockets.
display_information:
  name: tocsin
  description: Triages alerts, and asks before it acts.
features:
  bot_user:
    display_name: tocsin
oauth_config:
  scopes:
    bot:
      - chat:write # posts and edits
      - app_mentions:read # questions in an incident's thread
      - channels:history # after a lost reply, looks for the post before sending it again
      - groups:history # the same in private channels
      - channels:read # finds a channel's id, and lets `tocsin doctor` check it
      - groups:read # the same for private channels
      - files:write # the graph on a card, which is otherwise a line of text
      - usergroups:read # approvers given as a user group
settings:
  event_subscriptions:
    bot_events:
      - app_mention
    # For signed HTTP, the same request_url as below.
  interactivity:
    is_enabled: true
    # For signed HTTP in place of Socket Mode, set this and turn socket_mode_enabled off.
    # request_url: https://tocsin.example.com/slack/events
  socket_mode_enabled: true
  token_rotation_enabled: false
