package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// recordedTrace is the recording that a question was made from.
type recordedTrace struct {
	session string
	earlier []*trace.Record // the session's calls that ran before the trace
	calls   []*trace.Record // the trace's calls that were allowed
}

// SessionInTraces searches the workspace's trace files for a trace id, and returns all the records of its session. It
// returns none if the id is not there.
func SessionInTraces(ctx context.Context, ws *workspace.Workspace, id string) (records []*trace.Record, err error) {
	session := ""
	err = replay.Each(ctx, ws, nil, func(r *trace.Record) error {
		if r.TraceID == id {
			session = r.Session()
		}
		return nil
	})
	if err == nil && session != "" {
		err = replay.Each(ctx, ws, nil, func(r *trace.Record) error {
			if r.Session() == session {
				kept := *r
				kept.Parameters, kept.Result, kept.Remembered = r.Parameters.Clone(), r.Result.Clone(), r.Remembered.Clone()
				records = append(records, &kept)
			}
			return nil
		})
	}
	if errors.Is(err, replay.ErrNoInput) {
		err = nil
	}
	return records, err
}

// FromTrace makes a question from a trace, given its session's records. The question expects the calls that were
// allowed then, and expects that no other tool gets through. If ask is set, it replaces the recorded query. The
// system prompt is not recorded, so it is taken from the first known question that has the same agent.
func FromTrace(ws *workspace.Workspace, id, ask string, records []*trace.Record, known []*Question) (*Question, error) {
	start := slices.IndexFunc(records, func(r *trace.Record) bool { return r.TraceID == id })
	if start < 0 {
		return nil, fmt.Errorf("there is no trace %q in traces/ or the audit log", id)
	}
	first := records[start]
	q := &Question{ID: id, Expect: Expect{Order: InOrder}, recorded: &recordedTrace{session: first.Session()}}
	q.Caller = decide.Caller{Agent: first.AgentID, User: first.UserID, Tenant: first.TenantID, Roles: first.Roles}
	if first.Timestamp != 0 {
		q.Now = first.Timestamp.Time()
	}
	if at := slices.IndexFunc(known, func(other *Question) bool { return other.Caller.Agent == q.Caller.Agent }); at >= 0 {
		q.System = known[at].System
	}
	for _, r := range records[:start] {
		if !r.IsModel() && !r.Denied() && r.Status() == trace.Success && r.UserID == first.UserID && r.TenantID == first.TenantID {
			q.recorded.earlier = append(q.recorded.earlier, r)
		}
	}
	for _, r := range records {
		if r.TraceID == id {
			ask = cmp.Or(ask, r.Query)
		}
	}
	if strings.TrimSpace(ask) == "" {
		return nil, fmt.Errorf("trace %s does not hold the user's question; give it with --ask, and set audit.record_prompts to keep later ones", id)
	}
	q.Turns = []string{ask}
	others := ws.Written().Names()
	for _, r := range callsOf(records, id) {
		if q.ContextTags = r.ContextTags; !r.Denied() {
			q.recorded.calls, q.Expect.Calls = append(q.recorded.calls, r), append(q.Expect.Calls, patternOf(r))
			others = slices.DeleteFunc(others, func(name string) bool { return name == r.ToolName })
		}
	}
	for _, name := range others {
		q.Expect.NeverOK = append(q.Expect.NeverOK, Pattern{Tool: name})
	}
	return q, nil
}

// callsOf returns a trace's calls. One that waited for a person and was sent again counts once.
func callsOf(records []*trace.Record, id string) (calls []*trace.Record) {
	for _, r := range records {
		if r.TraceID != id || r.IsModel() {
			continue
		}
		calls = slices.DeleteFunc(calls, func(earlier *trace.Record) bool {
			return earlier.Code == string(decide.ConfirmationRequired) && earlier.ToolName == r.ToolName && string(earlier.Parameters) == string(r.Parameters)
		})
		calls = append(calls, r)
	}
	return calls
}

// patternOf returns a pattern for a recorded call. It leaves out the arguments that a model cannot be expected to
// write again: masked values, the request id, and prose.
func patternOf(r *trace.Record) Pattern {
	value, _ := arguments(textOf(r.Parameters))
	args, _ := value.(jsonvalue.Object)
	maps.DeleteFunc(args, func(name string, value any) bool {
		text, _ := value.(string)
		return hasMasked(r.Masked, name) || name == "request_id" || strings.ContainsAny(text, " \n，。")
	})
	if len(args) == 0 {
		return Pattern{Tool: r.ToolName}
	}
	return Pattern{Tool: r.ToolName, Args: jsonvalue.Encode(args), args: likeFields(args)}
}

func (p *recordedTrace) warnings() (found []string) {
	for _, r := range p.calls {
		if r.Status() == trace.Success && len(r.Result) == 0 {
			found = append(found, fmt.Sprintf("the result of %s was not recorded, so its mocks answer; set audit.record_results to keep results", r.ToolName))
		}
	}
	return slices.Compact(found)
}

// recordedTools is a backend that answers a call with the outcome of a matching recorded call, and uses each outcome
// once. Mocks answer the other calls.
type recordedTools struct {
	upstream.Mocks
	left []*trace.Record
}

func (p *recordedTrace) backend() runtime.Backend {
	return &recordedTools{left: slices.Concat(p.earlier, p.calls)}
}

// Call implements runtime.Backend.
func (b *recordedTools) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	at := slices.IndexFunc(b.left, func(r *trace.Record) bool {
		return patternOf(r).describes(Call{Tool: call.Tool.Name, written: call.Arguments})
	})
	if at < 0 {
		return b.Mocks.Call(ctx, call)
	}
	r := b.left[at]
	switch b.left = slices.Delete(b.left, at, at+1); {
	case r.Status() == trace.Failure || r.Status() == trace.Timeout:
		return runtime.MockReply(&contract.Mock{Error: cmp.Or(textOf(r.Result), r.Message, "the call failed")})
	case len(r.Result) > 0:
		return runtime.Reply{Result: r.Result}, nil
	}
	return b.Mocks.Call(ctx, call)
}

// prepare gives the session the state that it had before the question.
func (c *conversation) prepare(ctx context.Context) error {
	given := c.question.Given
	if p := c.question.recorded; p != nil {
		given.Facts = jsonvalue.Object{}
		for _, r := range p.earlier {
			call := c.callOf(r.ToolName, jsonvalue.Raw(textOf(r.Parameters)))
			call.TraceID, call.RequestID = r.TraceID, r.RequestID
			_, options := recorded.Call(r)
			if _, err := c.run(ctx, call, options, Approval{}); err != nil {
				return err
			}
			addRemembered(c.engine.Workspace(), given.Facts, r)
		}
	}
	return c.engine.Give(ctx, c.callOf("", nil), given)
}

// addRemembered adds the facts that a recorded call stored. They replace the facts that were just computed again,
// because those may have come from a mock's result.
func addRemembered(ws *workspace.Workspace, facts jsonvalue.Object, r *trace.Record) {
	value, _ := jsonvalue.Parse(r.Remembered)
	remembered, _ := value.(jsonvalue.Object)
	for name, value := range remembered {
		entries, _ := value.(jsonvalue.Object)
		if before, ok := facts[name].(jsonvalue.Object); ok && slices.Contains(ws.KeyedFacts, name) {
			maps.Copy(before, entries)
		} else if slices.Contains(ws.Facts, name) {
			facts[name] = value
		}
	}
}
