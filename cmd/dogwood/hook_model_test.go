package main

// This file is a scripted model that speaks the four APIs of the coding agents.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

type fields = map[string]any

// scriptedModel calls one tool with each of its inputs in turn, and then ends its turn.
type scriptedModel struct {
	tool   string
	inputs []fields

	mu    sync.Mutex
	turn  int
	heard string // the last request of the conversation
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct{ Tools []any }
	if json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var input fields
	if len(request.Tools) > 0 { // Other requests ask for a title or a summary.
		if m.heard = string(body); m.turn < len(m.inputs) {
			input = m.inputs[m.turn]
		}
		m.turn++
	}
	stream := geminiStream
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		stream = messagesStream
	case strings.HasSuffix(r.URL.Path, "/responses"):
		stream = responsesStream
	case strings.HasSuffix(r.URL.Path, "/completions"):
		stream = completionsStream
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range stream(fmt.Sprint("call_", m.turn), m.tool, input) {
		if name := event["type"]; name != nil {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonText(event))
	}
}

func jsonText(value any) string {
	text, _ := json.Marshal(value) // The values are maps, lists and strings.
	return string(text)
}

func messagesStream(id, tool string, input fields) []fields {
	block, delta, stop := fields{"type": "text", "text": ""}, fields{"type": "text_delta", "text": "done"}, "end_turn"
	if input != nil {
		block, delta, stop = fields{"type": "tool_use", "id": id, "name": tool, "input": fields{}}, fields{"type": "input_json_delta", "partial_json": jsonText(input)}, "tool_use"
	}
	usage := fields{"input_tokens": 1, "output_tokens": 1}
	return []fields{
		{"type": "message_start", "message": fields{"id": "m" + id, "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": fields{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesStream(id, tool string, input fields) []fields {
	item := fields{"type": "message", "role": "assistant", "content": []fields{{"type": "output_text", "text": "done"}}}
	if input != nil {
		item = fields{"type": "function_call", "call_id": id, "name": tool, "arguments": jsonText(input)}
	}
	return []fields{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": fields{"id": id}}}
}

func completionsStream(id, tool string, input fields) []fields {
	delta, stop := fields{"role": "assistant", "content": "done"}, "stop"
	if input != nil {
		call := fields{"index": 0, "id": id, "type": "function", "function": fields{"name": tool, "arguments": jsonText(input)}}
		delta, stop = fields{"role": "assistant", "tool_calls": []fields{call}}, "tool_calls"
	}
	return []fields{{"id": id, "choices": []fields{{"index": 0, "finish_reason": stop, "delta": delta}}}}
}

func geminiStream(_, tool string, input fields) []fields {
	part := fields{"text": "done"}
	if input != nil {
		part = fields{"functionCall": fields{"name": tool, "args": input}}
	}
	return []fields{{"candidates": []fields{{"finishReason": "STOP", "content": fields{"role": "model", "parts": []fields{part}}}}}}
}
