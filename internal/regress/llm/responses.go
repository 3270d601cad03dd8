package llm

import (
	"cmp"
	"encoding/json"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// responsesAPI is OpenAI's Responses API.
var responsesAPI = api{
	baseURL: chatAPI.baseURL, path: "responses", keyVariable: chatAPI.keyVariable,
	request: responsesRequest, reply: responsesReply,
}

func responsesRequest(model settings.Model, system string, messages []Message) object {
	text := func(text string) any { return object{"role": "assistant", "content": text} }
	call := func(call Call) any {
		item := object{"type": "function_call", "call_id": call.id, "name": call.Tool, "arguments": string(call.argumentsObject())}
		setIf(item, "id", call.item)
		return item
	}
	var input []any
	for _, message := range messages {
		if message.Reply == nil {
			input = append(input, object{"role": "user", "content": message.User})
			continue
		}
		input = append(input, message.Reply.inOrder(text, call)...)
		for i, call := range message.Reply.Calls {
			input = append(input, object{"type": "function_call_output", "call_id": call.id, "output": message.Results[i].Text})
		}
	}
	// The provider stores nothing, so each request carries the reasoning so far.
	fields := object{"input": input, "store": false, "include": []string{"reasoning.encrypted_content"}}
	setIf(fields, "instructions", system)
	setIf(fields, "max_output_tokens", model.MaxTokens)
	if model.ReasoningEffort != "" {
		fields["reasoning"] = object{"effort": model.ReasoningEffort}
	}
	return fields
}

func responsesReply(answer []byte) (*Reply, error) {
	var response struct {
		Status     string
		Error      looseText
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Output     []json.RawMessage
		Usage      struct {
			Input  int64 `json:"input_tokens"`
			Output int64 `json:"output_tokens"`
		}
	}
	if json.Unmarshal(answer, &response) != nil || response.Output == nil {
		return nil, noReply(answer)
	}
	reply := &Reply{CutOff: response.Incomplete.Reason == "max_output_tokens", InputTokens: response.Usage.Input, OutputTokens: response.Usage.Output}
	if !reply.CutOff && cmp.Or(response.Status, "completed") != "completed" {
		return nil, stopped(cmp.Or(string(response.Error), response.Incomplete.Reason, response.Status))
	}
	for _, raw := range response.Output {
		var item struct {
			Type, ID, Name string
			CallID         string `json:"call_id"`
			Arguments      looseText
			Content        []struct{ Text, Refusal string }
		}
		if json.Unmarshal(raw, &item) != nil {
			return nil, noReply(answer)
		}
		switch item.Type {
		case "function_call":
			reply.addCall(Call{Tool: item.Name, Arguments: string(item.Arguments), id: item.CallID, item: item.ID})
			continue
		case "message":
			for _, content := range item.Content {
				reply.Text += content.Text + content.Refusal
			}
		}
		reply.parts = append(reply.parts, part{raw: raw})
	}
	return reply, nil
}
