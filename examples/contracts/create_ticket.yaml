name: create_ticket
version: 1.0.0
description: >
  Opens a support ticket, which hands a customer's problem to a person.
  Do not use it for what another tool can do. Example: subject="Parcel arrived damaged", priority=high.
permission: write
input_schema:
  type: object
  properties:
    subject: {type: string, maxLength: 200, description: The problem in one line.}
    priority: {type: string, enum: [low, normal, high], default: normal, description: How soon it needs an answer.}
  required: [subject]
confirm: false
mocks:
  - result: {ticket_id: T-1001}
