@id("support-reads-orders")
permit (principal == Agent::"support", action == Action::"invokeTool", resource == Tool::"query_order")
when { resource.version.major == 2 };

@id("support-acts")
permit (principal == Agent::"support", action == Action::"invokeTool", resource)
when { resource.permission == "write" };

@id("modify-before-shipping")
@reason("Only an order that has not shipped can be changed.")
@suggestion("Call create_ticket.")
forbid (principal, action, resource == Tool::"order_modify")
unless { context.order_status == "paid" };

@id("modify-once")
@reason("An order can be changed once in a conversation.")
forbid (principal, action, resource == Tool::"order_modify")
when { context.totals.modifications > 1 };

@id("refund-after-delivery")
@reason("Only a delivered order can be refunded.")
forbid (principal, action, resource == Tool::"refund_order")
unless { context.order_status == "delivered" };

@id("refund-cap")
@reason("A customer's refunds stop at 500 a day.")
@suggestion("Call create_ticket.")
forbid (principal, action, resource == Tool::"refund_order")
when { context.totals.refunded.greaterThan(decimal("500.0")) };

@id("closed-accounts-change-nothing")
@reason("The account was closed in this conversation.")
forbid (principal, action, resource in ToolGroup::"order-changes")
when { principal.called.contains("delete_user_account") };

@id("mail-cap")
@reason("One conversation can mail 20 people at most.")
forbid (principal, action, resource == Tool::"send_email")
when { context.totals.recipients > 20 };

@id("outside-mail")
@confirm
@reason("The mail goes to someone outside the shop.")
forbid (principal, action, resource == Tool::"send_email")
when { context.leaves_the_shop };
