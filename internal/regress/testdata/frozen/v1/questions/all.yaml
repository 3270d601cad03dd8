defaults:
  agent: support
  user: {id: u1, tenant: acme, roles: [member]}
  system: You help a customer.
  context_tags: {channel: web}
questions:
  - id: 订单
    ask: [Look up order A1.]
    tags: [simple]
    now: 2026-01-31T09:00:00Z
    given: {called: [get_order]}
    expect:
      calls: [{tool: get_order, args: {order_id: {$one_of: [A1, {$contains: a1}]}}, code: OK}]
      order: exact
      max_calls: 1
      answer_contains: [shipped]
      answer_lacks: [lost]
  - id: forbidden
    ask: Look up order B2.
    stop_after: 1
    expect: {never: [get_order], never_ok: [get_order]}
