package llm

import (
	"cmp"
	"encoding/json"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// chatAPI is OpenAI's Chat Completions, which Gemini and most local servers also speak.
var chatAPI = api{
	baseURL: "https://api.openai.com/v1", path: "chat/completions", keyVariable: "OPENAI_API_KEY",
	request: chatRequest, reply: chatReply,
}

func chatRequest(model settings.Model, system string, messages []Message) object {
	var sent []object
	if system != "" {
		sent = append(sent, object{"role": "system", "content": system})
	}
	for _, message := range messages {
		if message.Reply == nil {
			sent = append(sent, object{"role": "user", "content": message.User})
			continue
		}
		sent = append(sent, chatAssistant(message.Reply))
		for i, call := range message.Reply.Calls {
			sent = append(sent, object{"role": "tool", "tool_call_id": call.id, "content": message.Results[i].Text})
		}
	}
	fields, limit := object{"messages": sent}, "max_tokens"
	// OpenAI's newer models refuse max_tokens, and some other servers do not know max_completion_tokens.
	if model.BaseURL == "" || model.CompletionLimit {
		limit = "max_completion_tokens"
	}
	setIf(fields, limit, model.MaxTokens)
	setIf(fields, "reasoning_effort", model.ReasoningEffort)
	return fields
}

func chatAssistant(reply *Reply) object {
	withExtra := func(fields object, extra json.RawMessage) object {
		if extra != nil {
			fields["extra_content"] = extra
		}
		return fields
	}
	var calls []object
	for _, call := range reply.Calls {
		function := object{"name": call.Tool, "arguments": string(call.argumentsObject())}
		calls = append(calls, withExtra(object{"id": call.id, "type": "function", "function": function}, call.extra))
	}
	message := withExtra(object{"role": "assistant"}, reply.extra)
	if calls != nil {
		message["tool_calls"] = calls
	}
	if reply.Text != "" || calls == nil {
		message["content"] = reply.Text
	}
	return message
}

func chatReply(answer []byte) (*Reply, error) {
	var completion struct {
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      *struct {
				Content, Refusal looseText
				Extra            json.RawMessage `json:"extra_content"`
				Calls            []struct {
					ID       looseText
					Extra    json.RawMessage `json:"extra_content"`
					Function struct {
						Name      string
						Arguments looseText
					}
				} `json:"tool_calls"`
			}
		}
		Usage struct {
			Prompt     int64 `json:"prompt_tokens"`
			Completion int64 `json:"completion_tokens"`
			Total      int64 `json:"total_tokens"`
		}
	}
	if json.Unmarshal(answer, &completion) != nil || len(completion.Choices) == 0 || completion.Choices[0].Message == nil {
		return nil, noReply(answer)
	}
	message, finish, usage := completion.Choices[0].Message, completion.Choices[0].FinishReason, completion.Usage
	if finish == "error" || finish == "content_filter" {
		return nil, stopped(finish)
	}
	reply := &Reply{
		Text: string(cmp.Or(message.Content, message.Refusal)), CutOff: finish == "length", extra: message.Extra,
		// Some servers count the tokens of reasoning, which are paid for, only in the total.
		InputTokens: usage.Prompt, OutputTokens: max(usage.Completion, usage.Total-usage.Prompt),
	}
	for _, call := range message.Calls {
		reply.addCall(Call{Tool: call.Function.Name, Arguments: string(call.Function.Arguments), id: string(call.ID), extra: call.Extra})
	}
	return reply, nil
}
