name: query_order
version: 1.0.0
description: >
  Looks up one of the customer's orders, and returns its total and how much has been refunded.
  Do not use it to change an order. Example: order_id=A1, user_id=u1.
permission: read
input_schema:
  type: object
  properties:
    order_id: {type: string, description: The order's number.}
    user_id: {type: string, description: The customer who placed the order.}
  required: [order_id, user_id]
allowed_roles: [customer]
owner: args.user_id
sensitive_fields: [{field: phone, keep: [3, 4]}]
remember:
  - {fact: order_total, key: args.order_id, value: result.total}
---
name: refund_order
version: 1.0.0
description: >
  Pays back some or all of the price of an order.
  Do not use it before query_order has found the order. Example: order_id=A1, amount=19.90.
permission: write
input_schema:
  type: object
  properties:
    order_id: {type: string, description: The order's number.}
    amount: {type: number, exclusiveMinimum: 0, maximum: 10000, description: How much to pay back.}
  required: [order_id, amount]
allowed_roles: [customer]
rules:
  - id: looked-up
    check: args.order_id in facts.order_total
    fix: Call query_order for this order first.
confirm: args.amount > 50
