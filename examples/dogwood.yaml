# A made-up shop with three agents: one answers customers, one analyses sales, one sorts the inbox.
version: 1

vars:
  mail_domain: shop.example
  max_rows: 1000

agents:
  - id: support
    tools: [query_order@2, order_modify, refund_order, create_ticket, send_email, "delete_*", soft_delete]
    budget: {max_calls: 12, max_repeats: 3}
  - id: data-analyst
    tools: [query_database, read_file, query_order, delete_database]
  - id: inbox
    tools: [read_messages, send_email]

# The analyst has no pin on query_order, so one of its sessions in ten gets version 2.
rollouts:
  - {tool: query_order, stable: 1, canary: 2, percent: 10}

# prove is left out because it takes z3: run dogwood prove.
check: {steps: [lint, test, replay]}

upstreams:
  - {name: shop, http: {url: "http://127.0.0.1:9000"}}
