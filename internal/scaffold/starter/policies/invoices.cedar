// Nothing is allowed until a permit says so, and a forbid always wins.

@id("assistant-invoices")
permit (principal == Agent::"assistant", action == Action::"invokeTool", resource)
when { resource == Tool::"find_invoice" || resource == Tool::"credit_invoice" };

@id("credit-cap")
@reason("Credits stop at 500 dollars in one conversation.")
@suggestion("Tell the user that a person must make this credit.")
forbid (principal, action, resource == Tool::"credit_invoice")
when { context.totals.credited > 500 };
