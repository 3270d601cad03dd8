# Said once for many tools.
match: {tools: ["*"]}
upstream: shop
error_when: type(result) == string && result.startsWith("Error")
---
# An order is changed only after it has been looked up, and only within its own tenant and by its own customer.
match: {permission: write, has_args: [order_id]}
groups: [order-changes]
rules:
  - id: order-looked-up
    check: args.order_id in facts.order
    fix: Call query_order for this order first.
  - id: own-order
    check: facts.order[args.order_id].user_id == user.id || "customer_service" in user.roles
    fix: Tell the user that they can change only their own orders.
derive:
  order_status: {type: string, value: "facts.order[args.order_id].status"}
