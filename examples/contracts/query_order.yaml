name: query_order
version: 1.0.0
description: >
  Looks up one order by its number, and returns its status and total.
  Do not use it to change an order. Example: order_id=20230415-001, tenant_id=acme.
permission: read
input_schema:
  type: object
  properties:
    order_id: {type: string, pattern: '^\d{8}-\d{3}$', description: The order's number.}
    tenant_id: {type: string, description: The shop that took the order.}
  required: [order_id, tenant_id]
tenant: args.tenant_id
mocks:
  - result: {order_id: 20230415-001, status: shipped, total: 199.00}
---
name: query_order
version: 2.0.0
description: >
  Looks up one of a customer's orders by its number, and returns its status, total and delivery details.
  Do not use it to change an order: call order_modify.
  Example: order_id=20230415-001, user_id=u1, tenant_id=acme.
permission: read
input_schema:
  type: object
  properties:
    order_id: {type: string, pattern: '^\d{8}-\d{3}$', description: The order's number.}
    user_id: {type: string, description: The customer who placed the order.}
    tenant_id: {type: string, description: The shop that took the order.}
  required: [order_id, user_id, tenant_id]
output_schema:
  type: object
  properties:
    status: {enum: [paid, shipped, delivered, cancelled]}
  required: [status]
tenant: args.tenant_id
owner: {value: args.user_id, except_roles: [customer_service]}
sensitive_fields: [id_card, {field: customer.phone, keep: [3, 4]}]
remember:
  - fact: order
    key: args.order_id
    value: '{"status": result.status, "user_id": args.user_id}'
cache: 30s
mocks:
  - when: args.order_id == "20230415-001"
    result:
      status: shipped
      total: 199.00
      customer: {phone: "13800138000", id_card: "11010519491231002X"}
  - {when: args.order_id.endsWith("-002"), result: {status: delivered, total: 620.00}}
  - {when: args.order_id.endsWith("-003"), result: {status: paid, total: 35.50}}
  - {result: "Error: there is no such order"}
