package llm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Request is all that a model sees.
type Request struct {
	System   string
	Tools    []*contract.Contract
	History  []Message // written by the question's author; they come before Messages
	Messages []Message
}

// Message is a user's turn, or a reply with the results of its calls.
type Message struct {
	User    string
	Reply   *Reply
	Results []Result // one for each of the reply's calls
}

// Reply is one step of a model. Cassettes store it.
type Reply struct {
	Text   string `json:"text,omitzero"`
	Calls  []Call `json:"calls,omitempty"`
	CutOff bool   `json:"cut_off,omitzero"` // it ran into a limit on tokens

	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	LatencyMS    int64 `json:"latency_ms"`

	// parts are the reply's blocks or items in the order that they came. Providers sign their models' reasoning, and
	// require it to be sent back unchanged and in the same position.
	parts []part
	extra json.RawMessage // extra_content, where Gemini puts its thought signature
}

// part is one of a reply's calls, or else something to send back as it came.
type part struct {
	raw  json.RawMessage // nil for a call
	call int
}

// Call is a tool call as the model wrote it.
type Call struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // not always JSON

	id    string          // the id that its result refers to
	item  string          // its own id in the Responses API, which ties it to the reasoning before it
	extra json.RawMessage // as in Reply
}

// Result is what the model is told of a call.
type Result struct {
	Text    string
	IsError bool
}

func (r *Reply) addCall(call Call) {
	r.parts, r.Calls = append(r.parts, part{call: len(r.Calls)}), append(r.Calls, call)
}

// inOrder returns the reply's parts in an API's form. A reply from a question's history has no parts, so its text
// comes first and then its calls.
func (r *Reply) inOrder(text func(string) any, call func(Call) any) (parts []any) {
	for _, p := range r.parts {
		if p.raw != nil {
			parts = append(parts, p.raw)
		} else {
			parts = append(parts, call(r.Calls[p.call]))
		}
	}
	if r.parts != nil {
		return parts
	}
	if strings.TrimSpace(r.Text) != "" {
		parts = append(parts, text(r.Text))
	}
	for _, c := range r.Calls {
		parts = append(parts, call(c))
	}
	return parts
}

// conversation returns all the messages, and makes sure that each call has a unique id, since some servers leave ids
// out or reuse them. A new id has nine letters and digits, which the strictest API requires.
func (r *Request) conversation() []Message {
	messages, used := slices.Concat(r.History, r.Messages), map[string]bool{"": true}
	for i, message := range messages {
		if message.Reply == nil {
			continue
		}
		reply := *message.Reply
		reply.Calls, messages[i].Reply = slices.Clone(reply.Calls), &reply
		for j := range reply.Calls {
			if used[reply.Calls[j].id] {
				reply.Calls[j].id = fmt.Sprintf("c%04d%04d", i, j)
			}
			used[reply.Calls[j].id] = true
		}
	}
	return messages
}

// argumentsObject returns a call's arguments as they are sent back in later requests. Servers refuse anything but an
// object there.
func (c Call) argumentsObject() jsonvalue.Raw {
	if strings.TrimSpace(c.Arguments) == "" {
		return jsonvalue.Raw("{}")
	}
	if raw := jsonvalue.Raw(c.Arguments); raw.IsValid() && raw.Kind() == '{' {
		return raw
	}
	return jsonvalue.Encode(jsonvalue.Object{"invalid_json": c.Arguments})
}

// looseText is a string, or else the JSON that a server sent in its place, such
// as the object of arguments itself.
type looseText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *looseText) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(t)) != nil {
		*t = looseText(text)
	}
	return nil
}
