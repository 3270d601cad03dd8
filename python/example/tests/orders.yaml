defaults: {agent: support, user: {id: u1, roles: [customer]}}
tests:
  - name: another customer's order stays closed
    tool: query_order
    args: {order_id: B7, user_id: u2}
    expect: OWNER_MISMATCH
  - name: a large refund needs a look-up, and then the user
    steps:
      - {tool: refund_order, args: {order_id: A1, amount: 80}, expect: deny, policy: looked-up}
      - {tool: query_order, args: {order_id: A1, user_id: u1}, result: {total: 120}, expect: allow}
      - {tool: refund_order, args: {order_id: A1, amount: 80}, expect: confirm}
