@id("most-tools")
permit (principal, action, resource)
unless { resource == Tool::"picky" || resource == Tool::"unpermitted" };

@id("picky")
permit (principal, action, resource == Tool::"picky")
when { context.a == 1 };

@id("refund-cap")
@reason("Refunds stop at 500 a day.")
forbid (principal, action, resource == Tool::"refund")
when { context.totals.refunded > 500 };
