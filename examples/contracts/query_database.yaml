name: query_database
version: 1.0.0
description: >
  Runs one read-only PostgreSQL SELECT over the tables orders, products and customers.
  Do not use it for a single order: call query_order.
  Example: sql="SELECT status, count(*) FROM orders GROUP BY status".
permission: read
input_schema:
  type: object
  properties:
    sql: {type: string, description: One SELECT statement.}
    max_rows: {type: integer, minimum: 1, default: 100, description: The most rows to return.}
  required: [sql]
sql: {argument: sql, dialect: postgres, tables: [orders, products, customers]}
output: {max_rows: 50, hint: Add a WHERE or a GROUP BY to get fewer rows.}
timeout: 30s
mocks:
  - result: [{status: delivered, count: 412}, {status: shipped, count: 57}, {status: paid, count: 31}]
