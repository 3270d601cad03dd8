package traces

// readAnthropicBlocks reads the content of an Anthropic message. Tools that
// Anthropic itself runs, such as web search, have no contract and give no call.
func readAnthropicBlocks(blocks []fields) []event {
	var events []event
	for _, block := range blocks {
		switch block.text("type") {
		case "tool_use", "mcp_tool_use":
			events = append(events, asked(block.text("id"), block.text("name"), block.first("input")))
		case "tool_result", "mcp_tool_result":
			events = append(events, answered(block.text("tool_use_id"), "", block["content"], block.isTrue("is_error")))
		}
	}
	return events
}
