package traces

import (
	"cmp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// readParts reads the calls and results among the parts of a message.
func readParts(parts []fields) (events []event) {
	for _, part := range parts {
		events = append(events, readPart(part)...)
	}
	return events
}

// readPart reads one part of any format. A tool that the provider runs itself,
// such as web search, has no contract and gives no call.
func readPart(part fields) []event {
	switch part.text("part_kind", "type") {
	case "tool_use", "mcp_tool_use": // Anthropic
		return []event{callEvent(part.text("id"), part.text("name"), part.first("input"))}
	case "tool_result", "mcp_tool_result":
		return []event{answerEvent(part.text("tool_use_id"), "", part["content"], part.isTrue("is_error"))}
	case "tool_call", "toolCall": // OpenTelemetry's GenAI conventions, and LangChain
		return []event{callEvent(part.text("id"), part.text("name"), part.first("arguments", "args"))}
	case "tool_call_response":
		return []event{answerEvent(part.text("id"), part.text("name"), part.first("response", "result"), false)}
	}
	for _, read := range []func(fields) []event{readPydanticPart, readVercelPart, readBedrockPart, readGeminiPart} {
		if events := read(part); events != nil {
			return events
		}
	}
	return nil
}

func readPydanticPart(part fields) []event {
	id, name := part.text("tool_call_id"), part.text("tool_name")
	switch kind := part.text("part_kind"); {
	case kind == "tool-call":
		return []event{callEvent(id, name, orNoArguments(part.first("args")))}
	case kind == "tool-return":
		return []event{answerEvent(id, name, part["content"], part.has("outcome") && part.text("outcome") != "success")}
	case kind == "retry-prompt" && name != "":
		return []event{answerEvent(id, name, part["content"], true)}
	}
	return nil
}

// readVercelPart reads a part of the AI SDK's messages for a model, or of those
// for a user interface, where one part holds a call with its result.
func readVercelPart(part fields) []event {
	if inner := part.object("toolInvocation"); inner != nil {
		part = inner
	}
	id, name, kind := part.text("toolCallId"), part.text("toolName"), part.text("type")
	if id == "" || isVercelApproval(part) {
		return nil
	}
	output, failed := part.first("output", "result", "errorText", "error"), part.isTrue("isError") || part.has("errorText", "error")
	if kind == "tool-result" || kind == "tool-error" {
		typed := asFields(part["output"])
		switch typed.text("type") {
		case "text", "json", "content":
			output = typed.first("value")
		case "error-text", "error-json", "execution-denied":
			output, failed = typed.first("value", "reason"), true
		}
		return []event{answerEvent(id, name, output, failed)}
	}
	made := callEvent(id, cmp.Or(name, strings.TrimPrefix(kind, "tool-")), part.first("input", "args", "rawInput"))
	if state := part.text("state"); state == "result" || strings.HasPrefix(state, "output-") {
		made.setAnswer(answerEvent(id, name, output, failed || state == "output-denied").call)
	}
	return []event{made}
}

func isVercelApproval(part fields) bool {
	return part.has("approvalId") && strings.HasPrefix(part.text("type"), "tool-approval-")
}

func readBedrockPart(part fields) []event {
	if use := part.object("toolUse"); use != nil {
		return []event{callEvent(use.text("toolUseId"), use.text("name"), use.first("input"))}
	}
	answer := part.object("toolResult")
	if answer == nil {
		return nil
	}
	content := answer["content"]
	if blocks := asObjects(content); len(blocks) == 1 && blocks[0].has("json") {
		content = blocks[0]["json"]
	}
	return []event{answerEvent(answer.text("toolUseId"), "", content, answer.text("status") == "error")}
}

func readGeminiPart(part fields) []event {
	if made := part.object("functionCall", "function_call"); made != nil {
		return []event{callEvent(made.text("id"), made.text("name"), orNoArguments(made.first("args", "arguments")))}
	}
	answer := part.object("functionResponse", "function_response")
	if answer == nil {
		return nil
	}
	// The API gives these two keys a meaning. Any other response is the result as a whole.
	content, response := answer["response"], answer.object("response")
	if len(response) == 1 && response.has("output", "error") {
		content = response.first("output", "error")
	}
	return []event{answerEvent(answer.text("id"), answer.text("name"), content, len(response) == 1 && response.has("error"))}
}

// orNoArguments is for the formats that leave out the arguments of a tool that takes none.
func orNoArguments(arguments jsonvalue.Raw) jsonvalue.Raw {
	if arguments == nil {
		return jsonvalue.Raw("{}")
	}
	return arguments
}
