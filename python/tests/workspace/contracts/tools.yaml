match: {tools: ["*"]}
rate_limit: {rate: 10000}
breaker: {min_requests: 10000}
sensitive_fields: [{field: phone, keep: [3, 4]}]
---
name: lookup
version: 1
description: Looks up a customer.
permission: read
input_schema:
  type: object
  properties: {user_id: {type: string}, limit: {type: integer, default: 5}, path: {type: string}}
  required: [user_id]
owner: args.user_id
paths: [path]
mocks: [{result: {name: Wei, phone: "13800138000"}}]
---
name: refund
version: 1
description: Pays money back.
permission: write
input_schema: {type: object, properties: {amount: {type: integer}}, required: [amount]}
mocks: [{result: refunded}]
---
name: send_email
version: 1
description: Sends an e-mail.
permission: write
input_schema: {type: object, properties: {to: {type: string}}, required: [to]}
---
name: note
version: 1
description: Writes a note, which needs no confirmation.
permission: write
confirm: false
input_schema: {type: object, properties: {text: {type: string}, config: {type: string}}, required: [text]}
---
name: hurried
version: 1
description: Has little time.
permission: write
confirm: false
timeout: 50ms
input_schema: {type: object}
---
name: expiring
version: 1
description: Needs an approval that lasts for a moment.
permission: write
approvals: {ttl: 50ms}
input_schema: {type: object}
---
name: wipe
version: 1
description: Is for administrators.
permission: read
allowed_roles: [admin]
input_schema: {type: object}
mocks: [{result: wiped}]
