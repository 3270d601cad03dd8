package upstream

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// received handles a server's request or notification, on the goroutine that reads its messages.
// Over HTTP, during is the request on whose stream the message came.
func (s *session) received(m *message, during *request) {
	if present(m.ID) {
		s.question(m, during)
		return
	}
	switch m.Method {
	case "notifications/cancelled":
		var notice struct {
			ID jsonvalue.Raw `json:"requestId"`
		}
		_ = json.Unmarshal(m.Params, &notice) // After an error the id is empty, and matches no question.
		if cancel, open := s.questions.Load(string(notice.ID)); open {
			cancel.(context.CancelFunc)()
		}
	case "notifications/progress":
		var notice struct {
			Token string `json:"progressToken"`
		}
		_ = json.Unmarshal(m.Params, &notice)
		s.mu.Lock()
		call := s.running[notice.Token]
		s.mu.Unlock()
		if call != nil {
			call.extend()
			call.tell(m.Method, m.Params)
		}
	case "notifications/message", "notifications/elicitation/complete":
		if calls := s.relatedCalls(m, during); len(calls) > 0 {
			calls[0].tell(m.Method, m.Params)
		} else if s.owner != nil {
			s.owner.Client(s.name).Tell(m.Method, m.Params)
		}
	case ToolsChanged:
		s.changed.Store(true)
		fallthrough
	case PromptsChanged, ResourcesChanged, ResourceUpdated:
		s.onNotice(m.Method, m.Params)
	}
}

// These notifications are about the server as a whole, so they go to Options.OnNotice.
const (
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// maxQuestions bounds the requests of one server that wait for their answer.
const maxQuestions = 256

// question answers a server's request in the background, since the server may be
// blocked on its output, and a person may take minutes.
func (s *session) question(m *message, during *request) {
	if s.asking.Add(1) > maxQuestions {
		s.asking.Add(-1)
		return
	}
	calls := s.relatedCalls(m, during)
	ctx, cancel := context.WithCancel(s.open)
	s.questions.Store(string(m.ID), cancel)
	go func() {
		defer s.asking.Add(-1)
		defer s.questions.Delete(string(m.ID))
		defer cancel()
		reply := jsonvalue.Object{"jsonrpc": "2.0", "id": m.ID}
		result, err := s.askClient(ctx, calls, m)
		if refusal, ok := errors.AsType[*RPCError](err); ok {
			reply["error"] = jsonvalue.Object{"code": jsonvalue.FromInt(refusal.Code), "message": refusal.Message}
		} else if err != nil {
			reply["error"] = jsonvalue.Object{"code": jsonvalue.FromInt(codeInternal), "message": "The client did not answer."}
		} else {
			reply["result"] = result
		}
		ctx, stop := context.WithTimeout(ctx, checkTimeout)
		defer stop()
		_ = s.tell(ctx, jsonvalue.Encode(reply)) // A server that has gone, or has cancelled, needs no reply.
	}()
}

// askClient forwards a server's request to the client that made the given calls. Those calls do not time out while it waits.
func (s *session) askClient(ctx context.Context, calls []*running, m *message) (jsonvalue.Raw, error) {
	var client Client
	var capabilities jsonvalue.Object
	switch {
	case m.Method == "ping":
		return jsonvalue.Raw("{}"), nil
	case s.owner != nil && !s.owner.Stateless && (len(calls) == 0 || m.Method == "roots/list"):
		client, capabilities = s.owner.Client(s.name), s.owner.Capabilities
	case len(calls) > 0:
		client, capabilities = calls[0].Client, calls[0].Capabilities
	}
	if client == nil || s.offer(capabilities)[capabilityFor[m.Method]] == nil {
		return nil, &RPCError{Code: codeNoMethod, Message: "Method not found: no client that can answer this is behind the call."}
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for ; waiting.Err() == nil; sleep(waiting, 100*time.Millisecond, nil) {
			for _, call := range calls {
				call.extend()
			}
		}
	}()
	answer, err := client.Ask(ctx, m.Method, m.Params)
	if err == nil && m.Method == "roots/list" {
		s.noteRoots(answer)
	}
	return answer, err
}

// LogLevels are MCP's, from the least to the most severe.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// wantLogs lowers the server's log level to the level that a client wants. The gateway filters the messages for each client.
func (s *session) wantLogs(ctx context.Context, level string) {
	if level == "" || s.Stateless || s.Capabilities["logging"] == nil {
		return
	}
	s.mu.Lock()
	lower := s.logLevel == "" || slices.Index(LogLevels, level) < slices.Index(LogLevels, s.logLevel)
	if lower {
		s.logLevel = level
	}
	s.mu.Unlock()
	if lower {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = s.request(ctx, "logging/setLevel", jsonvalue.Object{"level": level}) // The call goes on without logs.
	}
}
