defaults:
  agent: data-analyst
  user: {id: a1, tenant: acme, roles: [analyst]}

tests:
  - name: the analyst reads up to the row limit
    tool: query_database
    args: {sql: "SELECT status, count(*) FROM orders GROUP BY status", max_rows: 1000}
    expect: allow
    policy: analyst-queries

  - name: one row more is refused
    tool: query_database
    args: {sql: SELECT * FROM orders, max_rows: 1001}
    expect: POLICY_DENIED

  - name: the limit comes from vars
    vars: {max_rows: 10}
    tool: query_database
    args: {sql: SELECT * FROM orders}
    expect: POLICY_DENIED

  - name: a write hidden in a WITH is refused
    tool: query_database
    args: {sql: WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone}
    expect: RULE_VIOLATION

  - name: customers are for the privacy team
    steps:
      - {tool: query_database, args: {sql: SELECT * FROM customers}, expect: deny, policy: customers-need-privacy-role}
      - {tool: query_database, args: {sql: SELECT * FROM customers}, user: {roles: [privacy]}, expect: allow}

  - name: the analyst reads reports
    tool: read_file
    args: {path: /srv/reports/./2026-01.md}
    expect: allow
    policy: analyst-reads-reports

  - name: the analyst can use either version of query_order
    steps:
      - {tool: query_order@1, args: {order_id: 20230415-001, tenant_id: acme}, expect: allow, policy: analyst-reads-orders}
      - {tool: query_order@2, args: {order_id: 20230415-001, user_id: a1, tenant_id: acme}, expect: allow}

  - name: the analyst has no tool for refunds
    tool: refund_order
    args: {order_id: 20230415-002, amount: 5, request_id: r1}
    expect: UNKNOWN_TOOL

  - name: the analyst cannot drop a database
    tool: delete_database
    args: {database: sales_2019}
    expect: deny
    policy: no-database-deletes
