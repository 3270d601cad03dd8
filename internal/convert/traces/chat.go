package traces

import (
	"slices"
	"strings"
)

// readChatMessage reads a message that has a role, with its calls in a list of their
// own, as OpenAI has them, or among its parts, as most others do.
func readChatMessage(message fields) ([]event, bool) {
	_, hasContent := message["content"]
	role := strings.ToLower(message.text("role"))
	switch kind := message.text("kind"); {
	case role != "" && (hasContent || message.has("parts", "tool_calls", "toolCalls", "function_call", "tool_call_id")):
	case (kind == "request" || kind == "response") && message.has("parts"): // Pydantic AI
	case hasContent && slices.Contains([]string{"user", "gemini"}, message.text("type")): // Gemini CLI
	default:
		return nil, false
	}
	isResult := role == "tool" || role == "function" || role == "toolresult"
	if isResult && message.has("tool_call_id", "toolCallId") {
		return []event{readChatResult(message)}, true
	}
	events := readChatCalls(message)
	if len(events) > 0 {
		return events, true
	}
	parts := slices.Concat(message.objects("content"), message.objects("parts"))
	if events = readParts(parts); len(events) == 0 {
		events = readParts(message.objects("toolInvocations"))
	}
	switch {
	case isResult && len(events) == 0 && slices.ContainsFunc(parts, isVercelApproval):
		return nil, true // The results follow in a message of their own.
	case isResult && (len(events) == 0 || events[0].kind != isAnswer):
		return []event{readChatResult(message)}, true
	case role == "user" && len(events) == 0:
		return promptEvents(message, parts), true
	}
	return events, true
}

func promptEvents(message fields, parts []fields) []event {
	text := message.text("content")
	for _, part := range parts {
		text += part.text("text", "content")
	}
	return []event{{kind: isPrompt, prompt: text}}
}

func readChatResult(message fields) event {
	failed := message.isTrue("is_error") || message.isTrue("isError") || message.isTrue("error") || message.text("status") == "error"
	return answerEvent(message.text("tool_call_id", "toolCallId", "id"), message.text("name", "tool_name"), message["content"], failed)
}

func readChatCalls(message fields) (events []event) {
	// Data sets often store the list as a string.
	for _, entry := range asObjects(unquoted(message.first("tool_calls", "toolCalls"))) {
		events = append(events, readChatCall(entry))
	}
	if legacy := message.object("function_call"); legacy != nil && len(events) == 0 {
		events = append(events, callEvent("", legacy.text("name"), legacy.first("arguments")))
	}
	// LangChain keeps the provider's spelling of the calls beside its own.
	if extra := message.object("additional_kwargs"); extra != nil && len(events) == 0 && len(message.objects("invalid_tool_calls")) == 0 {
		return readChatCalls(extra)
	}
	return events
}

func readChatCall(entry fields) event {
	function := entry.object("function", "custom")
	if function == nil {
		function = entry
	}
	made := callEvent(entry.text("id", "toolCallId"), function.text("name", "toolName"), function.first("arguments", "args", "input"))
	// Gemini CLI keeps a call's time and result with it.
	made.at = entry.time("timestamp")
	if status := entry.text("status"); status == "success" || status == "error" || status == "cancelled" || entry.has("result") {
		answer := answerEvent("", "", entry.first("result"), status == "error" || status == "cancelled")
		if parts := readParts(objectsIn(entry["result"])); len(parts) > 0 {
			answer.result = parts[0].result
		}
		made.setAnswer(answer.call)
	}
	return made
}
