package traces

// readResponsesItem reads an item of OpenAI's Responses API. The provider's own
// tools, such as web search, have no contract and give no call.
func readResponsesItem(item fields) ([]event, bool) {
	kind := item.text("type")
	switch kind {
	case "function_call", "custom_tool_call":
		return []event{callEvent(item.text("call_id", "id"), item.text("name"), item.first("arguments", "input"))}, true
	case "function_call_output", "custom_tool_call_output":
		return []event{answerEvent(item.text("call_id"), "", item["output"], false)}, true
	case "mcp_call":
		events := []event{callEvent(item.text("id"), item.text("name"), item.first("arguments"))}
		if item.has("error", "output") {
			events = append(events, answerEvent(item.text("id"), "", item.first("error", "output"), item.has("error")))
		}
		return events, true
	case "reasoning", "item_reference", "compaction", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response",
		"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call":
		return nil, true
	}
	return nil, false
}
