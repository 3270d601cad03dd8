package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// anthropicAPI is Anthropic's Messages API.
var anthropicAPI = api{
	baseURL: "https://api.anthropic.com", path: "v1/messages", keyVariable: "ANTHROPIC_API_KEY",
	headers: map[string]string{"Anthropic-Version": "2026-10-21"},
	request: anthropicRequest, reply: anthropicReply,
}

// anthropicMaxTokens is used when the settings give none, since the API needs one.
const anthropicMaxTokens = 4096

func anthropicRequest(model settings.Model, system string, messages []Message) object {
	text := func(text string) any { return object{"type": "text", "text": text} }
	call := func(call Call) any {
		return object{"type": "tool_use", "id": call.id, "name": call.Tool, "input": call.argumentsObject()}
	}
	var sent []object
	send := func(role string, blocks ...any) {
		if len(blocks) > 0 {
			sent = append(sent, object{"role": role, "content": blocks})
		}
	}
	for _, message := range messages {
		if message.Reply == nil {
			send("user", text(message.User))
			continue
		}
		var results []any
		for i, result := range message.Results {
			block := object{"type": "tool_result", "tool_use_id": message.Reply.Calls[i].id, "content": []any{text(result.Text)}}
			setIf(block, "is_error", result.IsError)
			results = append(results, block)
		}
		send("assistant", message.Reply.inOrder(text, call)...)
		send("user", results...)
	}
	fields := object{"messages": sent, "max_tokens": cmp.Or(model.MaxTokens, anthropicMaxTokens)}
	if system != "" {
		fields["system"] = []any{text(system)}
	}
	if model.ReasoningEffort != "" {
		fields["output_config"] = object{"effort": model.ReasoningEffort}
	}
	return fields
}

func anthropicReply(answer []byte) (*Reply, error) {
	var message struct {
		Content    []json.RawMessage
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input      int64 `json:"input_tokens"`
			CacheWrite int64 `json:"cache_creation_input_tokens"`
			CacheRead  int64 `json:"cache_read_input_tokens"`
			Output     int64 `json:"output_tokens"`
		}
	}
	if json.Unmarshal(answer, &message) != nil || message.Content == nil {
		return nil, noReply(answer)
	}
	usage := message.Usage
	reply := &Reply{
		CutOff:      message.StopReason == "max_tokens" || message.StopReason == "model_context_window_exceeded",
		InputTokens: usage.Input + usage.CacheWrite + usage.CacheRead, OutputTokens: usage.Output,
	}
	for _, raw := range message.Content {
		var block struct {
			Type, Text, ID, Name string
			Input                json.RawMessage
		}
		if json.Unmarshal(raw, &block) != nil {
			return nil, noReply(answer)
		}
		if reply.Text += block.Text; block.Type == "tool_use" {
			reply.addCall(Call{Tool: block.Name, Arguments: string(block.Input), id: block.ID})
		} else if block.Type != "text" || strings.TrimSpace(block.Text) != "" { // The API refuses a blank block, though models write them.
			reply.parts = append(reply.parts, part{raw: raw})
		}
	}
	if message.StopReason == "refusal" {
		reply.Text = cmp.Or(reply.Text, "(refusal)") // It is the model's answer, and may come with no text.
	}
	return reply, nil
}
