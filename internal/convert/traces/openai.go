package traces

import "strings"

// readChatMessage reads a message of OpenAI's Chat Completions. Anthropic's
// messages have the same outside, with the calls among the content.
func readChatMessage(message fields) ([]event, bool) {
	_, hasContent := message["content"]
	role := strings.ToLower(message.text("role"))
	if role == "" || !hasContent && !message.has("tool_calls", "function_call", "tool_call_id") {
		return nil, false
	}
	if role == "tool" || role == "function" {
		return []event{readChatResult(message)}, true
	}
	if calls := readChatCalls(message); len(calls) > 0 {
		return calls, true
	}
	return readAnthropicBlocks(message.objects("content")), true
}

func readChatResult(message fields) event {
	failed := message.isTrue("is_error") || message.isTrue("error") || message.text("status") == "error"
	return answered(message.text("tool_call_id", "id"), message.text("name", "tool_name"), message["content"], failed)
}

func readChatCalls(message fields) []event {
	var events []event
	// Data sets often store the list as a string.
	for _, entry := range asObjects(unquoted(message["tool_calls"])) {
		function := entry.object("function", "custom")
		if function == nil {
			function = entry
		}
		events = append(events, asked(entry.text("id"), function.text("name"), function.first("arguments", "args", "input")))
	}
	if legacy := message.object("function_call"); legacy != nil && len(events) == 0 {
		events = append(events, asked("", legacy.text("name"), legacy.first("arguments")))
	}
	return events
}

// readResponsesItem reads an item of OpenAI's Responses API. The provider's own
// tools, such as web search, have no contract and give no call.
func readResponsesItem(item fields) ([]event, bool) {
	kind := item.text("type")
	switch kind {
	case "function_call", "custom_tool_call":
		return []event{asked(item.text("call_id", "id"), item.text("name"), item.first("arguments", "input"))}, true
	case "function_call_output", "custom_tool_call_output":
		return []event{answered(item.text("call_id"), "", item["output"], false)}, true
	case "mcp_call":
		events := []event{asked(item.text("id"), item.text("name"), item.first("arguments"))}
		if item.has("error", "output") {
			events = append(events, answered(item.text("id"), "", item.first("error", "output"), item.has("error")))
		}
		return events, true
	case "reasoning", "item_reference", "compaction", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response",
		"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call":
		return nil, true
	}
	return nil, false
}
