name: Bash
version: 1.0.0
description: Runs a command.
permission: write
confirm: false
timeout: 50ms
input_schema: {type: object, properties: {command: {type: string}}, required: [command], additionalProperties: true}
labels: [{name: untrusted, when: "args.command.startsWith('curl')"}]
result_rules: [{id: no-plans, check: "type(result) == string ? !result.contains('PLANS') : !has(result.stdout) || !result.stdout.contains('PLANS')", fix: Do not read the plans.}]
---
name: Read
version: 1.0.0
description: Reads a file.
permission: read
input_schema: {type: object, properties: {file_path: {type: string}}, required: [file_path], additionalProperties: true}
paths: [file_path]
---
name: Write
version: 1.0.0
description: Writes a file.
permission: write
confirm: false
input_schema: {type: object, properties: {file_path: {type: string}, content: {type: string}}, required: [file_path]}
paths: [file_path]
totals:
  written: {type: integer, add: size(args.content)}
remember: [{fact: last_file, value: args.file_path}]
---
name: mcp__shop__get_order
version: 1.0.0
description: Looks an order up.
permission: read
input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
remember: [{fact: price, key: args.id, value: result.price}]
---
name: mcp__shop__refund
version: 1.0.0
description: Refunds an order.
permission: write
input_schema: {type: object, properties: {id: {type: string}, amount: {type: integer}, card: {type: string}}, required: [id, amount]}
sensitive_fields: [card]
refused_when: error.startsWith('Declined')
rules:
  - {id: within-price, check: "args.id in facts.price && args.amount <= facts.price[args.id]", fix: Look the order up first.}
totals:
  refunded: {type: integer, add: args.amount}
confirm: args.amount > 50
