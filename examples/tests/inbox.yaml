defaults: {agent: inbox, user: {id: u1, tenant: acme}}
tests:
  - name: once a message is read, mail waits for a person in that session
    steps:
      - {tool: read_messages, expect: allow, policy: inbox-works}
      - {tool: send_email, args: &mail {to: [warehouse@shop.example], subject: Late parcel, body: Please check.}, expect: confirm, policy: mail-after-messages}
      - {tool: read_messages, expect: allow}
      - {tool: send_email, args: *mail, session: another, expect: allow}

  - name: only the inbox agent reads messages
    agent: support
    tool: read_messages
    expect: UNKNOWN_TOOL

  - name: messages are read a few at a time
    tool: read_messages
    args: {limit: 500}
    expect: INVALID_ARGUMENTS
