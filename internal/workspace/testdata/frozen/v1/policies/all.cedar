permit (principal == Agent::"support", action == Action::"invokeTool", resource)
when { resource.version.major <= 2 && principal.user.id != "" };

@id("large") @confirm @reason("It is large.") @suggestion("Refund less.")
forbid (principal, action, resource in ToolGroup::"billing")
when { context.totals.refunded.greaterThan(decimal("500.0")) && principal.vars.limit == 500 };
