name: delete_database
version: 1.0.0
description: >
  Drops a whole database with all its tables, which cannot be undone.
  Do not use it to remove single records. Example: database=sales_2019.
permission: exec
input_schema:
  type: object
  properties:
    database: {type: string, description: The database's name.}
  required: [database]
