# The gateway's tests run these against a server that answers with the arguments it got.
name: lookup
version: 1
description: Finds a customer.
permission: read
upstream: shop
input_schema:
  type: object
  properties: {id: {type: integer}, id_card: {type: string}, pin: {type: integer}, rows: {type: array}, note: {type: string}}
output_schema:
  type: object
  properties:
    id_card: {type: string, pattern: "^[A-Z0-9-]+$"}
    pin: {type: integer}
    rows: {type: array, minItems: 5, items: {type: integer}}
sensitive_fields: [id_card, pin]
output: {max_rows: 3}
record_results: true
---
name: refund
version: 1
description: Refunds an amount, up to a cap for each user.
permission: write
upstream: shop
confirm: false
rate_limit: {rate: 1000}
input_schema:
  type: object
  properties: {amount: {type: integer}, act: {type: string}}
  required: [amount]
totals: {refunded: {add: args.amount, scope: user, window: 24h}}
---
name: payout
version: 1
description: Pays an amount, once the user agrees.
permission: write
upstream: shop
rate_limit: {rate: 1000}
sensitive_fields: [id_card]
input_schema:
  type: object
  properties: {amount: {type: integer}, id_card: {type: string}, note: {type: string}}
---
name: send_email
version: 1
description: Sends an e-mail, once the user agrees.
permission: write
upstream: shop
input_schema: {type: object, properties: {to: {type: string}}}
---
name: close_account
version: 1
description: Closes an account, once someone else agrees.
permission: write
upstream: shop
approvals: {by: approver}
input_schema: {type: object}
---
name: probe
version: 1
description: Makes the server act up.
permission: read
upstream: shop
timeout: 1s
retries: 0
sensitive_fields: [id_card]
input_schema: {type: object, properties: {act: {type: string}, id_card: {type: string}}}
---
name: save_note
version: 1
description: Runs in the caller's process.
permission: write
confirm: false
sensitive_fields: [id_card]
input_schema: {type: object, properties: {text: {type: string}, folder: {type: string, default: inbox}}}
mocks: [{result: {saved: true}}]
---
name: picky
version: 1
description: Is permitted for one value only.
permission: read
upstream: shop
input_schema: {type: object, properties: {a: {type: integer}}, required: [a]}
---
name: staff_report
version: 1
description: Is for staff.
permission: read
upstream: shop
allowed_roles: [staff]
input_schema: {type: object}
---
name: unpermitted
version: 1
description: Has no permit.
permission: read
upstream: shop
input_schema: {type: object}
