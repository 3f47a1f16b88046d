description: The defaults will do.
trigger:
  match: { team: search }
slack: { channel: "#search-oncall" }
steps:
  - use: restart
    with: { approvers: [S04SEARCH] }
