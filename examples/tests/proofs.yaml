# Claims about all calls and all conversations, which `dogwood prove` settles with z3.
proofs:
  - name: the analyst can never write
    never: |
      permit (principal == Agent::"data-analyst", action, resource) when { resource.permission != "read" };

  - name: nobody can call delete_database
    never: |
      permit (principal, action, resource == Tool::"delete_database");

  - name: only the privacy team reads the customers table
    never: |
      permit (principal, action, resource == Tool::"query_database")
      when { context.tables.contains("customers") && !principal.user.roles.contains("privacy") };

  - name: no customer is refunded over 500 in a day
    total: {calls: [refund_order], of: args.amount, per: user, window: 24h, at_most: 500}

  - name: an order is looked up before it is changed
    order: {first: [query_order], then: [refund_order, order_modify], same: args.order_id}

  - name: no mail is sent unasked after a customer's message is read
    never_after: {first: [read_messages], then: [send_email], unless_confirmed: true}
