name: soft_delete
version: 1.0.0
description: >
  Hides one record, which can be restored for 30 days.
  Do not use it to close an account: call delete_user_account. Example: table=reviews, record_id=R-17.
permission: write
input_schema:
  type: object
  properties:
    table: {type: string, enum: [reviews, addresses], description: Where the record is.}
    record_id: {type: string, description: The record's id.}
  required: [table, record_id]
allowed_roles: [customer_service]
mocks:
  - result: {status: hidden}
