description: Money is at stake, so the agent must be surer, and two people must agree.
trigger:
  match: { team: payments }
slack: { channel: "#payments-oncall" }
steps:
  - use: restart
    with:
      threshold: 0.9
      approvers: [U01ANA, U02BEN, U03CHO]
      min_approvals: 2
