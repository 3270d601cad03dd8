# yaml-language-server: $schema=../schemas/tests.schema.json
defaults: {agent: assistant, user: {id: u1}}
tests:
  - name: the model never sees a phone number
    tool: find_invoice
    args: {invoice_id: INV-1001}
    expect: allow
    output: {amount: 800, status: paid, phone: "***"}

  - name: another agent is refused
    agent: stranger
    tool: find_invoice
    args: {invoice_id: INV-1001}
    expect: deny

  - name: an invoice is looked up before it is credited
    tool: credit_invoice
    args: {invoice_id: INV-1001, amount: 20}
    expect: deny
    policy: invoice-looked-up

  - name: a large credit needs a person, and credits stop at the cap
    steps:
      - {tool: find_invoice, args: {invoice_id: INV-1001}, expect: allow}
      - {tool: credit_invoice, args: {invoice_id: INV-1001, amount: 50}, expect: allow}
      - {tool: credit_invoice, args: {invoice_id: INV-1001, amount: 450}, expect: confirm}
      - {tool: credit_invoice, args: {invoice_id: INV-1001, amount: 1}, expect: deny, policy: credit-cap}
