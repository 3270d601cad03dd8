package traces

import "strings"

// readLangChain reads a LangChain message in any of its three spellings: the
// fields alone (model_dump), under data (messages_to_dict), or under kwargs
// with the class in id (dumpd, and JSON.stringify in JS).
func readLangChain(message fields) ([]event, bool) {
	kind := message.text("type")
	if class := asList(message["id"]); kind == "constructor" && len(class) > 0 {
		kind, message = asText(class[len(class)-1]), message.object("kwargs")
	} else if data := message.object("data"); data != nil {
		message = data
	}
	if _, ok := message["content"]; !ok {
		return nil, false
	}
	switch strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(kind, "Chunk"), "Message")) {
	case "ai":
		return readLangChainCalls(message), true
	case "tool", "function":
		return []event{answerEvent(message.text("tool_call_id"), message.text("name"), message["content"], message.text("status") == "error")}, true
	case "human", "system":
		parts := message.objects("content")
		if events := readParts(parts); len(events) > 0 {
			return events, true
		}
		return promptEvents(message, parts), true
	}
	return nil, false
}

// readLangChainCalls prefers LangChain's own lists, since the provider's
// spelling of the same calls is kept beside them.
func readLangChainCalls(message fields) []event {
	events := readChatCalls(message)
	for _, invalid := range message.objects("invalid_tool_calls") {
		events = append(events, callEvent(invalid.text("id"), invalid.text("name"), invalid.first("args")))
	}
	if len(events) == 0 {
		events = readParts(message.objects("content"))
	}
	return events
}
