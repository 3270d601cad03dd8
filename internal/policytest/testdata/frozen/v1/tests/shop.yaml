defaults:
  agent: shop
  user: {id: u1, tenant: acme, roles: [clerk]}
  tags: {app: web}
  now: 2026-01-31T09:00:00Z

tests:
  - name: a session
    steps:
      - {tool: pay, args: {id: A1, amount: 5}, request_id: r1, expect: deny, policy: found, message_contains: Find it first}
      - {tool: find@1, args: '{"id": "A1"}', result: {total: 5.0}, expect: allow, policy: [all], output: {total: 5}, truncated: false}
      - {tool: pay, args: {id: A1, amount: 5}, request_id: r2, trace: second, error: declined, expect: confirm, then: TOOL_ERROR}

  - name: a result
    tool: find
    args: {id: A1}
    result: [{id: A1, card: secret}, {id: A2}]
    expect: allow
    output_contains: [A1]
    output_lacks: [secret, A2]
    truncated: true

  - name: what came before
    vars: {cap: 50}
    given: {facts: {order: {A1: true}}, called: [find], totals: {paid: 48}}
    tool: pay
    args: {id: A1, amount: 5}
    request_id: r1
    expect: POLICY_DENIED
    policy: cap

proofs:
  - name: no other agent calls
    never: permit (principal == Agent::"other", action, resource);
  - name: the shop can pay a little
    always: permit (principal == Agent::"shop", action, resource == Tool::"pay") when { context.totals.paid <= 100 };
