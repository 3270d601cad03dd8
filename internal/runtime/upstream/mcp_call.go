package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

func (d *mcpDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	exchange := ExchangeIn(ctx)
	exchange.Result, exchange.Err = nil, nil
	kind := kindOf(call.Tool)
	params, err := kind.params(call, exchange.Verbatim)
	if err != nil {
		return runtime.Reply{}, err
	}
	header := http.Header{}
	if err := setCallHeaders(header, call); err != nil {
		return runtime.Reply{}, err
	}
	err = d.use(ctx, func(s *session) (err error) {
		running := s.begin(exchange, call)
		defer func() { s.end(running, exchange.Result != nil || exchange.Err != nil || wasUnsent(err)) }()
		s.wantLogs(ctx, exchange.LogLevel)
		r := &request{method: kind.method, params: withoutKeys(params), header: header, call: running}
		r.params["_meta"] = running.meta(call)
		listed := d.drift.tool(upstreamToolName(call.Tool))
		if s.Stateless {
			mirrorArguments(header, listed["inputSchema"], call.Arguments)
		}
		if s.takesTask(listed, exchange.AsTask) {
			exchange.Result, err = s.runTask(ctx, r, call.Tool.MaxTimeout)
		} else {
			exchange.Result, err = s.converse(ctx, r)
		}
		refusal, answered := errors.AsType[*RPCError](err)
		if !answered {
			return err
		}
		if exchange.Err = refusal; s.Stateless && refusal.Code == codeHeaderMismatch {
			s.changed.Store(true) // The tool's schema may ask for other headers now.
		}
		if errors.As(err, new(underWay)) {
			return unusable(refusal.toolError(s.Stateless).Message)
		}
		return refusal.toolError(s.Stateless)
	})
	if err != nil {
		return runtime.Reply{}, err
	}
	return kind.reply(exchange.Result)
}

// meta returns the request's _meta. For a stdio server, it carries the ids that headers carry over HTTP.
func (r *running) meta(call *runtime.Invocation) jsonvalue.Object {
	meta := withoutKeys(r.Meta)
	for name, value := range map[string]string{"traceparent": call.Traceparent, "dogwood/trace_id": call.TraceID, "dogwood/idempotency_key": call.IdempotencyKey} {
		if value != "" && !r.Verbatim {
			meta[name] = value
		}
	}
	// The session uses its own progress token, because two clients may have chosen the same one.
	if r.Progress || !r.Verbatim && call.Tool.MaxTimeout > call.Tool.Timeout {
		meta["progressToken"] = r.token
	}
	return meta
}

// underWay marks an error that occurred after the server had accepted the call, so the tool may have acted.
type underWay struct{ error }

// As exposes only the server's RPCError. It hides any wrapped error that would say that the call was not sent.
func (u underWay) As(target any) bool {
	_, wantsAnswer := target.(**RPCError)
	return wantsAnswer && errors.As(u.error, target)
}

// maxRounds limits how many times a server may ask for more input during one call.
const maxRounds = 32

// converse sends a request. A server of the stateless revision may answer with
// questions, and then gets the request again with the client's replies.
func (s *session) converse(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	for round := range maxRounds {
		raw, err := s.send(ctx, r)
		if err != nil && round > 0 {
			err = underWay{err}
		}
		if err != nil || !s.Stateless {
			return raw, err
		}
		var result struct {
			Type      string             `json:"resultType"`
			Questions map[string]message `json:"inputRequests"`
			State     *string            `json:"requestState"`
		}
		if json.Unmarshal(raw, &result) != nil || result.Type != "input_required" {
			return raw, nil
		}
		replies := jsonvalue.Object{}
		for _, key := range jsonvalue.Keys(result.Questions) {
			question := result.Questions[key]
			if replies[key], err = s.askClient(ctx, []*running{r.call}, &question); err != nil {
				return nil, unusable("The tool needs an answer from the user, which this client did not give.")
			}
		}
		if len(replies) == 0 {
			sleep(ctx, recheckAfter, nil)
		}
		r = &request{method: r.method, params: withoutKeys(r.params, "requestState"), header: r.header, call: r.call}
		if r.params["inputResponses"] = replies; result.State != nil {
			r.params["requestState"] = *result.State
		}
	}
	return nil, unusable(fmt.Sprintf("The tool asked for more input %d times, and gave no result.", maxRounds))
}
