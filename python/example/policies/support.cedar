@id("support-handles-orders")
permit (principal == Agent::"support", action == Action::"invokeTool", resource)
when { ["query_order", "refund_order"].contains(resource.name) };
