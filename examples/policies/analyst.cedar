@id("analyst-queries")
permit (principal == Agent::"data-analyst", action == Action::"invokeTool", resource == Tool::"query_database")
when { context.max_rows <= principal.vars.max_rows };

@id("customers-need-privacy-role")
@reason("The customers table is for the privacy team.")
@suggestion("Query orders or products instead.")
forbid (principal, action, resource == Tool::"query_database")
when { context.tables.contains("customers") }
unless { principal.user.roles.contains("privacy") };

@id("analyst-reads-reports")
permit (principal == Agent::"data-analyst", action == Action::"invokeTool", resource == Tool::"read_file")
when { context.path like "/srv/reports/*" };

@id("analyst-reads-orders")
permit (principal == Agent::"data-analyst", action == Action::"invokeTool", resource == Tool::"query_order")
when { resource.version.major == 1 };

@id("analyst-tries-the-canary")
permit (principal == Agent::"data-analyst", action == Action::"invokeTool", resource == Tool::"query_order")
when { resource.version.major == 2 };
