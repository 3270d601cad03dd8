package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func (g *Gateway) invoke(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	call, err := readCall(w, r, who)
	if err != nil {
		return err
	}
	call.Abort = oauth.WithCaller(g.aborted, who.Token) // A write runs in this context, and not in the request's.
	return g.writeAnswer(w, g.Observer.Run(oauth.WithCaller(r.Context(), who.Token), g.Engine, call), "")
}

func (g *Gateway) authorize(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	call, err := readCall(w, r, who)
	if err != nil {
		return err
	}
	answer, traceparent := g.Observer.Authorize(r.Context(), g.Engine, call)
	return g.writeAnswer(w, answer, traceparent)
}

// ask tells a caller whether a call must wait for a person. It answers OK if not, even for a call that would be refused.
func (g *Gateway) ask(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	call, err := readCall(w, r, who)
	if err != nil {
		return err
	}
	if waiting := g.Observer.Ask(r.Context(), g.Engine, call); waiting != nil {
		return g.writeAnswer(w, waiting, "")
	}
	return writeJSON(w, http.StatusOK, &answer{OK: true, Code: string(decide.OK)})
}

func readCall(w http.ResponseWriter, r *http.Request, who identity.Identity) (*decide.Call, error) {
	call := new(decide.Call)
	err := readFields(w, r, maxRequest,
		field{"tool_name", &call.Tool}, field{"parameters", &call.Arguments}, field{"tool_version", &call.Version},
		field{"session_id", &call.SessionID}, field{"trace_id", &call.TraceID}, field{"request_id", &call.RequestID},
		field{"context_tags", &call.Tags})
	if err != nil {
		return nil, err
	}
	if call.Tool == "" {
		return nil, invalid(errors.New("tool_name is missing"))
	}
	if err := completeCall(call, who, r.Header); err != nil {
		return nil, invalid(err)
	}
	return call, nil
}

// complete is the second step of a call that ran in the caller's process.
func (g *Gateway) complete(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	var result, failure jsonvalue.Raw
	var unreadable bool
	if err := readFields(w, r, trace.MaxLine, field{"result", &result}, field{"error", &failure}, field{"unreadable", &unreadable}); err != nil {
		return err
	}
	var toolError *runtime.ToolError
	failed := failure != nil && failure.Kind() != 'n'
	switch {
	case unreadable && !failed && result == nil:
		result = jsonvalue.Raw{} // An empty value is not valid JSON, so the output stage withholds it.
	case unreadable, !failed && result == nil, failed && result != nil && result.Kind() != 'n':
		return invalid(errors.New("give either result or error"))
	case failed:
		var err error
		if toolError, err = readToolError(failure); err != nil {
			return invalid(err)
		}
		result = nil
	}
	answer, found := g.Engine.Complete(r.Context(), who.Caller, r.PathValue("call_id"), runtime.Reply{Result: result}, toolError)
	if !found {
		return fail(http.StatusNotFound, "No call of yours with this id waits for a result: it has had one, its time-out has passed, or another gateway authorised it.")
	}
	return g.writeAnswer(w, answer, "")
}

var errorTypes = []string{runtime.ParamInvalid, runtime.ToolRateLimited, runtime.ToolPermission, runtime.ServiceDown, runtime.UnknownError}

// readToolError reads a string, or an object with message, error_type and refused.
// Unless refused is true, the tool may have acted, so the call still counts toward its totals.
func readToolError(raw jsonvalue.Raw) (*runtime.ToolError, error) {
	e := &runtime.ToolError{Reach: runtime.Failed, Type: runtime.UnknownError}
	if raw.Kind() != '{' {
		return e, field{"error", &e.Message}.decode(raw)
	}
	refused := false
	if err := decodeFields(raw, []field{{"message", &e.Message}, {"error_type", &e.Type}, {"refused", &refused}}); err != nil {
		return nil, fmt.Errorf("in error, %w", err)
	}
	if e.Type = cmp.Or(e.Type, runtime.UnknownError); !slices.Contains(errorTypes, e.Type) {
		return nil, fmt.Errorf("error_type must be one of %s", strings.Join(errorTypes, ", "))
	}
	if refused {
		e.Reach = runtime.Refused
	}
	e.Transient = e.Type == runtime.ToolRateLimited || e.Type == runtime.ServiceDown
	return e, nil
}

func (g *Gateway) step(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	step := trace.Record{Kind: trace.KindModel, TraceID: r.PathValue("trace_id")}
	err := readFields(w, r, maxRequest,
		field{"model", &step.Model}, field{"input_tokens", &step.InputTokens}, field{"output_tokens", &step.OutputTokens},
		field{"cost", &step.Cost}, field{"execution_duration_ms", &step.ExecutionDurationMS},
		field{"query", &step.Query}, field{"prompt", &step.Prompt}, field{"response", &step.Response},
		field{"session_id", &step.SessionID})
	if err != nil {
		return err
	}
	step.SessionID = sessionOf(who, step.SessionID, r.Header)
	err = cmp.Or(identity.CheckID("trace_id", step.TraceID), identity.CheckID("session_id", step.SessionID), identity.CheckID("model", step.Model))
	if err != nil {
		return invalid(err)
	}
	if step.ExecutionDurationMS < 0 {
		return invalid(errors.New("execution_duration_ms cannot be negative"))
	}
	if err := g.Engine.Step(r.Context(), who.Caller, step); errors.Is(err, runtime.ErrBadStep) {
		return invalid(err)
	} else if err != nil {
		return err
	}
	g.Observer.Step(who.Caller, &step, r.Header.Get("Traceparent"))
	return writeJSON(w, http.StatusOK, &answer{OK: true, Code: string(decide.OK), TraceID: step.TraceID})
}
