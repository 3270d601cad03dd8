package gateway

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// relay queues an upstream's notifications and questions for a client, until one of that client's requests can deliver them.
type relay struct {
	open      context.Context // done once no question may be asked
	screen    screen
	notices   chan notice
	questions chan *question
	asking    atomic.Int64
	progress  float64 // the last progress value that was sent
	task      string  // the id by which the client knows the call, if it is a task
}

type notice struct {
	method string
	params jsonvalue.Raw
}

type question struct {
	notice
	ctx     context.Context // done once nobody waits for the answer
	replies chan reply
}

type reply struct {
	result jsonvalue.Raw
	err    error
}

func newRelay(open context.Context, screen screen) *relay {
	return &relay{open: open, screen: screen, notices: make(chan notice, 64), questions: make(chan *question), progress: math.Inf(-1)}
}

// Tell implements upstream.Client.
func (r *relay) Tell(method string, params jsonvalue.Raw) {
	select {
	case r.notices <- notice{method, slices.Clone(params)}:
	default: // A slow client loses notifications rather than blocking the upstream.
	}
}

// Ask implements upstream.Client.
func (r *relay) Ask(ctx context.Context, method string, params jsonvalue.Raw) (jsonvalue.Raw, error) {
	screened, ok := r.screen.keys(fieldsOf(params), "message", "messages", "systemPrompt")
	if !ok {
		return nil, &upstream.RPCError{Code: jsonrpc.CodeInvalidRequest, Message: "The gateway withheld the request."}
	}
	return r.ask(ctx, method, r.rewriteMeta(screened))
}

func (r *relay) ask(ctx context.Context, method string, params jsonvalue.Raw) (jsonvalue.Raw, error) {
	r.asking.Add(1)
	defer r.asking.Add(-1)
	ctx, cancel := alsoCancelledBy(ctx, r.open)
	defer cancel()
	q := &question{notice{method, params}, ctx, make(chan reply, 1)}
	for waiting := r.questions; ; waiting = nil {
		select {
		case waiting <- q:
		case reply := <-q.replies:
			return reply.result, reply.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

const relatedTask = "io.modelcontextprotocol/related-task"

// rewriteMeta encodes a message for the client.
// In _meta, it replaces the upstream's task id with the client's, and removes the progress token of the gateway's own request.
func (r *relay) rewriteMeta(message fields) jsonvalue.Raw {
	meta := fieldsOf(message["_meta"])
	delete(meta, "progressToken")
	if delete(meta, relatedTask); r.task != "" {
		meta[relatedTask] = jsonvalue.Encode(jsonvalue.Object{"taskId": r.task})
	}
	if delete(message, "_meta"); len(meta) > 0 {
		message["_meta"] = meta.encode()
	}
	return message.encode()
}

// forwardMessages passes a relay's messages to a client that has a session, until ctx is done.
func (m *mcpServer) forwardMessages(ctx context.Context, to *sender, r *relay) {
	for {
		select {
		case n := <-r.notices:
			m.notify(ctx, to, r, n)
		case q := <-r.questions:
			go m.forwardQuestion(ctx, to, q)
		case <-ctx.Done():
			return
		}
	}
}

func (m *mcpServer) notify(ctx context.Context, to *sender, r *relay, n notice) {
	params, ok := r.screen.keys(fieldsOf(n.params), "message", "data", "logger")
	switch n.method {
	case "notifications/progress":
		done, _ := strconv.ParseFloat(string(params["progress"]), 64)
		// MCP requires progress to increase, but a retried call reports it from the start again.
		if ok = ok && to.meta["progressToken"] != nil && done > r.progress; ok {
			r.progress, params["progressToken"] = done, to.meta["progressToken"]
		}
	case "notifications/message":
		// If a client with a session has set no level, MCP lets the server choose what to send.
		wanted := to.level()
		ok = ok && (wanted != "" || !to.stateless) && slices.Index(upstream.LogLevels, params.text("level")) >= slices.Index(upstream.LogLevels, wanted)
	}
	if ok {
		_, _ = m.sendTo(ctx, to.session, n.method, r.rewriteMeta(params)) // A lost notification does not affect the call.
	}
}

// forwardQuestion sends a question to a client that has a session, and passes on its reply.
func (m *mcpServer) forwardQuestion(ctx context.Context, to *sender, q *question) {
	ctx, stop := alsoCancelledBy(ctx, q.ctx)
	defer stop()
	result, err := m.sendTo(ctx, to.session, q.method, q.params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		err = &upstream.RPCError{Code: refusal.Code, Message: refusal.Message}
	}
	var object jsonvalue.Object
	if err == nil {
		object, err = objectOf(result)
	}
	q.replies <- reply{jsonvalue.Encode(object), err}
}

func (m *mcpServer) sendTo(ctx context.Context, session *mcp.ServerSession, method string, params jsonvalue.Raw) (mcp.Result, error) {
	return m.send(ctx, method, &mcp.ServerRequest[*rawParams]{Session: session, Params: &rawParams{json: params}})
}
