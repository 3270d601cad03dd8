name: refund
version: v2.10
description: Refunds an order.
permission: WRITE
input_schema:
  type: object
  properties:
    order_id: {type: string}
    user_id: {type: string}
    tenant_id: {type: string}
    amount: {$ref: ../schemas/amount.json}
    receipt: {type: string, default: /receipts/latest}
  required: [order_id, user_id, tenant_id, amount]
output_schema: {type: object}
allowed_roles: [member]
owner: {value: args.user_id, except_roles: [staff]}
tenant: args.tenant_id
paths: [receipt]
rules: [{id: looked-up, check: args.order_id in facts.order, fix: Look it up first.}]
derive: {roles: {type: [string], value: user.roles, when: size(user.roles) > 0}}
totals: {refunded: {type: number, add: args.amount, scope: user, window: 24h, key: args.order_id}}
remember: [{fact: order, key: args.order_id, value: result, when: has(result.status)}]
confirm: args.amount > 50
sensitive_fields: [id_card, {field: customer.phone, keep: [3, 4]}]
output: {max_tokens: 500, max_rows: 5, redact: [card, email, {pattern: 'EMP-\d+'}], injection: warn, hint: Ask for less.}
idempotent: true
timeout: 5
retries: 1
rate_limit: {rate: 2, burst: 3, wait: 1s}
rate_limit_key: money
max_concurrency: 4
breaker: {failure_rate: 0.25, min_requests: 8, window: 2m, open_for: 10s}
upstream: {name: orders, method: POST, path: "/orders/{order_id}/refund"}
fallback: Ask a person.
mocks: [{when: args.amount < 100, result: {status: refunded}}, {error: too much}]
record_results: false
approvals: {by: user}
lint: {disable: [description-when-not]}
x-team: payments
---
match: {tools: ["*"], permission: write, upstream: orders, has_args: [amount]}
groups: [billing]
error_when: type(result) == string
