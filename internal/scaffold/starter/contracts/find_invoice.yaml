# yaml-language-server: $schema=../schemas/contract.schema.json
name: find_invoice
version: 1.0.0
description: >
  Returns an invoice's amount, status and contact. Do not use it to change an invoice.
  Example: invoice_id=INV-1001.
permission: read
input_schema:
  type: object
  properties:
    invoice_id: {type: string, pattern: "^INV-[0-9]+$", description: The invoice's number.}
  required: [invoice_id]
sensitive_fields: [phone]         # masked before the model or the log sees it
remember:                         # kept for the session, for credit_invoice's rule
  - {fact: invoice, key: args.invoice_id, value: result.amount}
mocks:                            # answers in tests and under serve --mock
  - result: {amount: 800, status: paid, phone: 555-0100}
