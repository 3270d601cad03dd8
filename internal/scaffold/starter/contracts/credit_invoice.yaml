# yaml-language-server: $schema=../schemas/contract.schema.json
name: credit_invoice
version: 1.0.0
description: >
  Pays part of an invoice back to the customer. Do not use it before find_invoice has shown the invoice.
  Example: invoice_id=INV-1001, amount=20.
permission: write
input_schema:
  type: object
  properties:
    invoice_id: {type: string, pattern: "^INV-[0-9]+$", description: The invoice's number.}
    amount: {type: integer, minimum: 1, maximum: 10000, description: In whole dollars.}
  required: [invoice_id, amount]
rules:
  - id: invoice-looked-up
    check: args.invoice_id in facts.invoice
    fix: Call find_invoice for this invoice first.
totals:                           # for the policy credit-cap
  credited: {add: args.amount, scope: session}
confirm: args.amount > 50         # a person must agree
mocks:
  - result: {status: credited}
