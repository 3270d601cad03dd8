# Claims about all calls, which `dogwood prove` settles. Only the last takes z3.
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
