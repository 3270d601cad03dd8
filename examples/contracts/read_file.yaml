name: read_file
version: 1.0.0
description: >
  Returns the text of a report or a log under /srv/reports.
  Do not use it for figures that a query can give: call query_database. Example: path=/srv/reports/2026-01.md.
permission: read
input_schema:
  type: object
  properties:
    path: {type: string, description: The file's full path.}
  required: [path]
paths: [path]
output: {max_tokens: 1000, hint: Ask for a smaller file.}
mocks:
  - {when: args.path.endsWith(".md"), result: "# January\nSales rose by 4%. Refunds fell to 1.2% of orders."}
  - {when: args.path.endsWith(".log"), result: "09:00 export started\n09:02 export finished"}
  - {error: there is no such file}
