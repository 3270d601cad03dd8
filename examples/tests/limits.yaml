# Whom each limit is kept for, and for how long. One call alone cannot show that.
defaults:
  agent: support
  user: {id: u1, tenant: acme, roles: [normal_user]}
  now: 2026-01-05T09:00:00Z

tests:
  - name: a customer's refunds add up across conversations, for a day
    given: &delivered {facts: {order: {20230415-002: {status: delivered, user_id: u1}}}}
    steps:
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 500, request_id: r1}, expect: confirm}
      - {session: early, now: 2026-01-06T08:00:00Z, given: *delivered, tool: refund_order, args: {order_id: 20230415-002, amount: 1, request_id: r2}, expect: deny, policy: refund-cap}
      - {session: later, now: 2026-01-06T10:00:00Z, given: *delivered, tool: refund_order, args: {order_id: 20230415-002, amount: 1, request_id: r3}, expect: allow}

  - name: one user's refunds leave another's cap alone
    given: *delivered
    steps:
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 500, request_id: r1}, expect: confirm}
      - {user: {id: c1, roles: [customer_service]}, given: *delivered, tool: refund_order, args: {order_id: 20230415-002, amount: 1, request_id: r2}, expect: allow}

  - name: each order can be changed once in each conversation
    given: &paid {facts: {order: {20230415-003: {status: paid, user_id: u1}, 20230415-004: {status: paid, user_id: u1}}}}
    steps:
      - {tool: order_modify, args: &first {order_id: 20230415-003, start_date: 2026-02-02, end_date: 2026-02-04}, expect: confirm}
      - {tool: order_modify, args: {<<: *first, order_id: 20230415-004}, expect: confirm}
      - {session: another, given: *paid, tool: order_modify, args: *first, expect: confirm}

  - name: every recipient counts towards a conversation's mail cap
    given: {totals: {recipients: 18}}
    steps:
      - {tool: send_email, args: &mail {to: [a@shop.example, b@shop.example], subject: Late parcel, body: Please check.}, expect: allow}
      - {tool: send_email, args: {<<: *mail, to: [c@shop.example]}, expect: deny, policy: mail-cap}
      - {session: another, tool: send_email, args: *mail, expect: allow}

  - name: the old look-up also stays within the tenant
    agent: data-analyst
    tool: query_order@1
    args: {order_id: 20230415-001, tenant_id: globex}
    expect: TENANT_MISMATCH
