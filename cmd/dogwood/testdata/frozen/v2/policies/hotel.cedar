@id("all")
permit (principal, action, resource);

@id("session-cap")
forbid (principal, action, resource == Tool::"refund") when { context.totals.in_session > 100 };

@id("user-cap")
forbid (principal, action, resource == Tool::"refund") when { context.totals.by_user > 150 };
