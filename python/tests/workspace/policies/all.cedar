@id("everything")
permit (principal, action, resource);

@id("small-refunds")
@suggestion("Open a ticket instead.")
forbid (principal, action, resource)
when { resource.name == "refund" && context.amount > 1000 };
