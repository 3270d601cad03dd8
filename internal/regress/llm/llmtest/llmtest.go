// Package llmtest serves a scripted model on loopback, in each provider's API.
package llmtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
)

// Tokens that every reply reports.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Seen is what the model was sent.
type Seen struct {
	Model   string
	Tools   []Tool
	Asked   string   // the last user turn
	Step    int      // how many replies the model has given since that turn
	Results []string // the results of the calls made since that turn
}

// Tool is a tool as the model was shown it.
type Tool struct{ Name, Description string }

// Say is a reply in words.
func Say(text string) llm.Reply { return llm.Reply{Text: text} }

// Call is a reply with calls, given as names and arguments in turn.
func Call(pairs ...string) (reply llm.Reply) {
	for i := 0; i < len(pairs); i += 2 {
		reply.Calls = append(reply.Calls, llm.Call{Tool: pairs[i], Arguments: pairs[i+1]})
	}
	return reply
}

// Script gives its replies to each user turn in order, and then the last for ever.
func Script(replies ...llm.Reply) func(Seen) llm.Reply {
	return func(seen Seen) llm.Reply { return replies[min(seen.Step, len(replies)-1)] }
}

// Serve starts a model, and returns its base_url for any provider.
func Serve(tb testing.TB, model func(Seen) llm.Reply) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent request
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			tb.Errorf("the request is not JSON: %v", err)
		}
		answer := openAI
		if strings.HasSuffix(r.URL.Path, "/messages") {
			answer = anthropic
		} else if strings.HasSuffix(r.URL.Path, "/responses") {
			answer = responses
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer(model(sent.seen()))) // The client may have given up.
	}))
	tb.Cleanup(server.Close)
	return server.URL
}

type request struct {
	Model string
	Tools []struct {
		Tool
		Function *Tool
	}
	Messages, Input []struct {
		Role, Type, Output string
		Content            json.RawMessage
	}
}

func (r request) seen() Seen {
	seen := Seen{Model: r.Model}
	for _, tool := range r.Tools {
		if tool.Function != nil {
			tool.Tool = *tool.Function
		}
		seen.Tools = append(seen.Tools, tool.Tool)
	}
	type block struct {
		Text    string
		Content []struct{ Text string }
	}
	for _, message := range append(r.Messages, r.Input...) {
		blocks := make([]block, 1)
		if json.Unmarshal(message.Content, &blocks[0].Text) != nil {
			_ = json.Unmarshal(message.Content, &blocks) // A reply may have no content.
		}
		switch {
		case message.Role == "assistant":
			seen.Step++
		case message.Type == "function_call":
		case message.Type == "function_call_output":
			seen.Results = append(seen.Results, message.Output)
		case message.Role == "tool":
			seen.Results = append(seen.Results, blocks[0].Text)
		case len(blocks[0].Content) > 0:
			for _, result := range blocks {
				seen.Results = append(seen.Results, result.Content[0].Text)
			}
		default:
			seen.Asked, seen.Step, seen.Results = blocks[0].Text, 0, nil
		}
	}
	return seen
}

type object = map[string]any

func openAI(reply llm.Reply) object {
	var calls []object
	finish := "stop"
	for _, call := range reply.Calls {
		calls = append(calls, object{"id": "same", "type": "function", "function": object{"name": call.Tool, "arguments": call.Arguments}})
		finish = "tool_calls"
	}
	if reply.CutOff {
		finish = "length"
	}
	return object{
		"choices": []object{{"finish_reason": finish, "message": object{"role": "assistant", "content": reply.Text, "tool_calls": calls}}},
		"usage":   object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens},
	}
}

func responses(reply llm.Reply) object {
	output := []object{{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}}
	for _, call := range reply.Calls {
		output = append(output, object{"type": "function_call", "call_id": "same", "name": call.Tool, "arguments": call.Arguments})
	}
	response := object{"status": "completed", "output": output, "usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens}}
	if reply.CutOff {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return response
}

func anthropic(reply llm.Reply) object {
	content, stop := []object{}, "end_turn"
	if reply.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Text})
	}
	for _, call := range reply.Calls {
		var input any = call.Arguments
		if json.Valid([]byte(call.Arguments)) {
			input = json.RawMessage(call.Arguments)
		}
		content, stop = append(content, object{"type": "tool_use", "id": "same", "name": call.Tool, "input": input}), "tool_use"
	}
	if reply.CutOff {
		stop = "max_tokens"
	}
	return object{
		"type": "message", "role": "assistant", "content": content, "stop_reason": stop,
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens},
	}
}
