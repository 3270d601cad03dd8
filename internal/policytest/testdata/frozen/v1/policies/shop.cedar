@id("all")
permit (principal == Agent::"shop", action, resource);

@id("cap")
forbid (principal, action, resource == Tool::"pay") when { context.totals.paid > principal.vars.cap };
