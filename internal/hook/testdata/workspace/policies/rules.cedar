@id("all")
permit (principal, action, resource);

@id("denied")
@reason("Leave that file alone.")
forbid (principal, action, resource) when { context has command && context.command like "*DENIED*" };

@id("no-env")
forbid (principal, action, resource) when { context has part.name && context.part.name == ".env" };

@id("asked")
@confirm
forbid (principal, action, resource) when { context has command && context.command like "*ASKED*" };

@id("asked-file")
@confirm
forbid (principal, action, resource) when { context has part.name && context.part.name like "ASKED*" };

@id("no-push-after-curl")
forbid (principal, action, resource) when { context has command && context.command == "push" && principal.labels.contains("untrusted") };

@id("write-cap")
forbid (principal, action, resource) when { context has totals.written && context.totals.written > 200 };

@id("refund-cap")
forbid (principal, action, resource) when { context has totals.refunded && context.totals.refunded > 100 };
