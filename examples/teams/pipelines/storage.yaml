description: The cache first, and then the service that reads it.
trigger:
  match: { team: storage }
slack: { channel: "#storage-oncall" }
steps:
  - use: restart
    name: cache
    with: { service: "{{ labels.service }}-cache", agent: databases, approvers: [S05STORAGE] }
  - use: restart
    name: reader
    with: { approvers: [S05STORAGE] }
