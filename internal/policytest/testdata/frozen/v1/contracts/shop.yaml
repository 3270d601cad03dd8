name: find
version: 1
description: Finds orders.
permission: read
input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
allowed_roles: [clerk]
sensitive_fields: [card]
output: {max_rows: 1}
remember: [{fact: order, key: args.id, value: "true"}]
rules: [{id: in-hours, check: "now.getHours() == 9 && tags.app == 'web' && user.tenant == 'acme'"}]
---
name: pay
version: 1
description: Pays an order.
permission: write
input_schema: {type: object, properties: {id: {type: string}, amount: {type: integer}}, required: [id, amount]}
idempotent: true
rules: [{id: found, check: "args.id in facts.order && 'find' in called", fix: Find it first.}]
totals: {paid: {add: args.amount}}
