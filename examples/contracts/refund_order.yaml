name: refund_order
version: 1.0.0
description: >
  Pays back some or all of the price of a delivered order.
  Do not use it before the order has arrived: call create_ticket.
  Example: order_id=20230415-002, amount=19.90, request_id=r1.
permission: write
input_schema:
  type: object
  properties:
    order_id: {type: string, description: The order's number.}
    amount: {type: number, exclusiveMinimum: 0, maximum: 10000, description: How much to pay back.}
    request_id: {type: string, description: "Any new text, and the same again on a retry."}
  required: [order_id, amount, request_id]
allowed_roles: [normal_user, customer_service]
totals:
  refunded: {type: number, add: args.amount, scope: user, window: 24h}
confirm: args.amount > 50
idempotent: true
rate_limit: {rate: 20}
fallback: Call create_ticket so that a person handles the refund.
mocks:
  - result: {status: refunded}
