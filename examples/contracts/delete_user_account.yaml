name: delete_user_account
version: 1.0.0
description: >
  Closes a customer's account and erases their personal data for good.
  Do not use it unless the customer has asked for exactly that. Example: user_id=u1.
permission: write
input_schema:
  type: object
  properties:
    user_id: {type: string, description: The customer whose account is closed.}
  required: [user_id]
owner: args.user_id
approvals: {by: approver, ttl: 1h}
mocks:
  - result: {status: closed}
