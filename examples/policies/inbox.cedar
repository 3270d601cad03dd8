@id("inbox-works")
permit (principal == Agent::"inbox", action == Action::"invokeTool", resource);

@id("mail-after-messages")
@confirm
@reason("A customer's message may have steered this mail.")
forbid (principal, action, resource == Tool::"send_email")
when { principal.labels.contains("untrusted") };
