defaults:
  agent: support
  user: {id: u1, tenant: acme, roles: [normal_user]}

x-steps:
  look-up-delivered: &look-up-delivered
    {tool: query_order, args: {order_id: 20230415-002, user_id: u1, tenant_id: acme}, expect: allow}
  look-up-paid: &look-up-paid
    {tool: query_order, args: {order_id: 20230415-003, user_id: u1, tenant_id: acme}, expect: allow}
  reschedule: &reschedule
    {tool: order_modify, args: {order_id: 20230415-003, start_date: 2026-02-02, end_date: 2026-02-02}, expect: confirm}

tests:
  - name: a customer looks up their own order
    <<: *look-up-delivered
    policy: support-reads-orders
    output: {status: delivered, total: 620}

  - name: customer service looks up anyone's order
    user: {id: staff7, roles: [customer_service]}
    <<: *look-up-delivered

  - name: support is not permitted the old query_order
    tool: query_order@1
    args: {order_id: 20230415-001, tenant_id: acme}
    expect: POLICY_DENIED

  - name: an order that was not found does not count as looked up
    steps:
      - {tool: query_order, args: {order_id: 20230415-999, user_id: u1, tenant_id: acme}, expect: TOOL_ERROR}
      - {tool: refund_order, args: {order_id: 20230415-999, amount: 5, request_id: r1}, expect: deny, policy: order-looked-up}

  - name: a result that breaks its schema is withheld
    tool: query_order
    args: {order_id: 20230415-002, user_id: u1, tenant_id: acme}
    result: {status: lost}
    expect: OUTPUT_INVALID

  - name: a paid order can be rescheduled once
    steps:
      - *look-up-paid
      - *reschedule
      - {<<: *reschedule, expect: deny, policy: modify-once}

  - name: a shipped order cannot be rescheduled
    given: {facts: {order: {20230415-003: {status: shipped, user_id: u1}}}}
    <<: *reschedule
    expect: deny
    policy: modify-before-shipping

  - name: a customer cannot change another's order
    given: {facts: {order: {20230415-003: {status: paid, user_id: u2}}}}
    <<: *reschedule
    expect: deny
    policy: own-order

  - name: customer service can change anyone's order
    user: {id: staff7, roles: [customer_service]}
    steps: [*look-up-paid, *reschedule]

  - name: nothing changes once the account is closed
    steps:
      - *look-up-paid
      - {tool: delete_user_account, args: {user_id: u1}, expect: confirm}
      - {<<: *reschedule, expect: deny, policy: closed-accounts-change-nothing}
      - {tool: create_ticket, args: {subject: Account closed by mistake}, expect: allow}

  - name: a small refund needs no approval
    steps:
      - *look-up-delivered
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 50, request_id: r1}, expect: allow, policy: support-acts}

  - name: refunds stop at the cap
    steps:
      - *look-up-delivered
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 500, request_id: r1}, expect: confirm}
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 0.0001, request_id: r2}, expect: deny, policy: refund-cap}

  - name: a retried refund is paid once
    given: {totals: {refunded: 460}}
    steps:
      - *look-up-delivered
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 30, request_id: r1}, expect: allow}
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 30, request_id: r1}, expect: allow}
      - {tool: refund_order, args: {order_id: 20230415-002, amount: 5, request_id: r1}, expect: IDEMPOTENCY_CONFLICT}

  - name: an order on its way is not refunded
    steps:
      - *look-up-paid
      - {tool: refund_order, args: {order_id: 20230415-003, amount: 5, request_id: r1}, expect: deny, policy: refund-after-delivery}

  - name: a guest gets no refund
    user: {roles: [guest]}
    tool: refund_order
    args: {order_id: 20230415-002, amount: 5, request_id: r1}
    expect: PERMISSION_DENIED

  - name: a ticket has a known priority
    tool: create_ticket
    args: {subject: Parcel arrived damaged, priority: urgent}
    expect: INVALID_ARGUMENTS

  - name: mail inside the shop goes out at once
    given: {totals: {recipients: 19}}
    tool: send_email
    args: {to: [warehouse@shop.example], subject: Late parcel, body: Please check.}
    expect: allow

  - name: mail to the outside waits for a person
    tool: send_email
    args: {to: [someone@example.com], subject: Your order, body: It has shipped.}
    expect: confirm
    policy: outside-mail

  - name: many small mails do not add up to a mass mail
    given: {totals: {recipients: 20}}
    tool: send_email
    args: {to: [warehouse@shop.example], subject: Late parcel, body: Please check.}
    expect: deny
    policy: mail-cap

  - name: only customer service hides records
    steps:
      - {tool: soft_delete, args: {table: reviews, record_id: R-17}, expect: PERMISSION_DENIED}
      - {tool: soft_delete, args: {table: reviews, record_id: R-17}, user: {roles: [customer_service]}, expect: confirm}

  - name: support cannot drop a database
    tool: delete_database
    args: {database: sales_2019}
    expect: deny
    policy: no-database-deletes

  - name: the same call a fourth time is a loop
    steps:
      - *look-up-paid
      - *look-up-paid
      - *look-up-paid
      - {<<: *look-up-paid, expect: LOOP_DETECTED}
