package policytest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// FromRecords writes recorded calls as a test file, with one test a session.
// Each step expects what was recorded, and is tried as it is written: on the
// workspace that decided, the tests pass. A call that a test cannot make again
// is left out, with a comment that says why.
func FromRecords(ctx context.Context, ws *workspace.Workspace, records []*trace.Record) []byte {
	sessions, known := sessionsOf(records), namesIn(ws)
	texts := make([]string, len(sessions))
	parallel.Each(len(sessions), func(i int) {
		test := newTestBuilder(ws, known).build(ctx, sessions[i])
		if slices.ContainsFunc(test.Steps, func(s *Step) bool { return s.Tool != "" }) {
			texts[i] = Write(test)
			return
		}
		var out strings.Builder
		for _, step := range test.Steps {
			writeComment(&out, "  ", test.Name+": "+step.Comment)
		}
		texts[i] = out.String()
	})
	return []byte("tests:\n" + strings.Join(texts, ""))
}

// sessionsOf groups calls as the engine did: a session is one user's, and starts over when its state expires.
func sessionsOf(records []*trace.Record) [][]*trace.Record {
	calls := slices.DeleteFunc(slices.Clone(records), (*trace.Record).IsModel)
	slices.SortStableFunc(calls, func(a, b *trace.Record) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	type open struct {
		index int
		epoch int64
	}
	var sessions [][]*trace.Record
	latest := map[[3]string]*open{}
	for _, r := range calls {
		recorded.Upgrade(r)
		key := [3]string{r.TenantID, r.UserID, r.Session()}
		at := latest[key]
		if at == nil || r.Session() == "" || at.epoch != 0 && r.SessionEpoch != 0 && at.epoch != r.SessionEpoch {
			at = &open{index: len(sessions)}
			latest[key], sessions = at, append(sessions, nil)
		}
		at.epoch = cmp.Or(at.epoch, r.SessionEpoch)
		sessions[at.index] = append(sessions[at.index], r)
	}
	return sessions
}

// testBuilder turns one recorded session into a test.
type testBuilder struct {
	ws     *workspace.Workspace
	known  *names
	steps  []*Step
	player *player // has played the steps
	state  recordedState
}

func newTestBuilder(ws *workspace.Workspace, known *names) *testBuilder {
	return &testBuilder{ws: ws, known: known, player: newPlayer(ws, time.Now()), state: newRecordedState(ws)}
}

func (t *testBuilder) build(ctx context.Context, records []*trace.Record) *Test {
	lastOfApproval, oneTrace := map[string]*trace.Record{}, true
	for _, r := range records {
		lastOfApproval[r.ApprovalID], oneTrace = r, oneTrace && r.TraceID == records[0].TraceID
	}
	for _, r := range records {
		if r.Code == string(decide.ConfirmationRequired) && r.ApprovalID != "" && lastOfApproval[r.ApprovalID] != r {
			continue // The call was sent again later, and that record's step covers both.
		}
		step := t.stepFor(r)
		if !oneTrace {
			step.Trace = r.TraceID
		}
		reason := cannotRepeat(r)
		if reason == "" {
			reason = t.add(ctx, step, r)
		}
		if reason != "" {
			t.steps = append(t.steps, &Step{Comment: fmt.Sprintf("left out: %s, because %s", strings.TrimSpace(r.ToolName+" "+r.CallID), reason)})
		}
		t.state.follow(r, reason == "" && step.Result != nil)
	}
	return &Test{Name: strings.TrimSpace("session " + cmp.Or(records[0].Session(), records[0].CallID)), Steps: t.steps}
}

// cannotRepeat says why no test could make a call again, or returns "".
func cannotRepeat(r *trace.Record) string {
	switch code := decide.Code(r.Code); {
	case r.ToolName == "" || strings.Contains(r.ToolName, "@"):
		return "a test cannot name this tool"
	case decide.Stage(r.Stage) == decide.StageVersion: // A step's version is always run, and never checked against the one served.
		return "it asked for a version that was not the one served, which a test cannot do"
	// The schema might refuse the mask for a different reason than it refused the value.
	case code == decide.InvalidArguments && masksOf(r) != "":
		return masksOf(r)
	case code == decide.RateLimited || code == decide.Unavailable || code == decide.OutcomeUnknown:
		return "it ended as " + r.Code + ", which depends on the moment"
	}
	return ""
}

// masksOf says which of a record's inputs are masked, or returns "".
func masksOf(r *trace.Record) string {
	if len(r.Masked) > 0 && r.Code != string(decide.UnknownTool) {
		return "these arguments were masked: " + strings.Join(r.Masked, ", ")
	}
	if r.MaskedIn(trace.InTags) != nil {
		return "a tag was masked"
	}
	return ""
}

func (t *testBuilder) stepFor(r *trace.Record) *Step {
	longestResult := 16 << 10
	if slices.ContainsFunc(t.ws.VersionsFor(r.ToolName), func(tool *workspace.Tool) bool { return len(tool.Remember) > 0 }) {
		longestResult = 256 << 10 // A fix may remember more of it.
	}
	step := &Step{
		Setting: Setting{Caller: decide.Caller{Agent: r.AgentID, User: r.UserID, Tenant: r.TenantID, Roles: r.Roles}},
		Tool:    r.ToolName, Args: r.Parameters, RequestID: r.RequestID,
	}
	if len(r.ContextTags) > 0 {
		step.Tags = r.ContextTags
	}
	if r.Timestamp != 0 {
		step.Now = time.UnixMilli(int64(r.Timestamp))
	}
	switch args, _ := jsonvalue.Parse(r.Parameters); args := args.(type) {
	case string:
		step.Args = jsonvalue.Raw(args)
	case nil:
		step.Args = jsonvalue.Raw("{}")
	case jsonvalue.Object:
		if tool := workspace.Highest(t.ws.VersionsFor(r.ToolName), contract.Pin{}); tool != nil && tool.Idempotent && args["request_id"] != nil {
			step.RequestID = ""
		}
	}
	if versions := t.ws.VersionsFor(r.ToolName); len(versions) > 1 && r.Code != string(decide.UnknownTool) {
		if pin, err := contract.ParsePin(r.ToolVersion); err == nil && workspace.Highest(versions, pin) != nil {
			step.Version = pin
		}
	}
	step.Policies = slices.DeleteFunc(slices.Clone(r.Policies), func(id string) bool { return !t.known.policies[id] })

	code := decide.Code(r.Code)
	switch {
	case r.Denied() && !slices.Contains(decide.Codes, code):
		step.Expect = Deny
	case r.Denied() || code == decide.IdempotencyConflict || code == decide.MaskedValue:
		step.Expect = r.Code
	case code == decide.ConfirmationRequired || code == decide.ConfirmationRejected:
		step.Expect = string(decide.ConfirmationRequired)
	case r.NeedsConfirmation != nil && *r.NeedsConfirmation:
		step.Expect = Confirm
	default:
		step.Expect = Allow
	}
	switch {
	case step.Expect != Allow && step.Expect != Confirm || code == decide.Shadowed:
	case r.Ending != trace.Succeeded && (r.ServedFrom != trace.FromRepeat || code != decide.OK):
		step.Error, step.Refused = "recorded as "+cmp.Or(r.Code, r.Status()), r.Ending != trace.MayHaveActed
	case len(r.Result) > 0 && len(r.Result) <= longestResult:
		step.Result = r.Result
	}
	return step
}

// add appends a step, or says why it is left out.
func (t *testBuilder) add(ctx context.Context, step *Step, r *trace.Record) string {
	step.Given = t.state.missing(step, r)
	got, failure := t.try(ctx, step)
	if failure != "" && step.Expect == Allow && r.NeedsConfirmation == nil && got.first != nil && got.first.Code == decide.ConfirmationRequired {
		step.Expect = Confirm // An imported trace does not say who agreed.
		got, failure = t.retry(ctx, step)
	}
	if failure != "" && step.Result != nil {
		step.Result = nil // Its masks may not fit the output schema.
		got, failure = t.retry(ctx, step)
	}
	if step.Comment = masksOf(r); failure != "" && step.Comment != "" {
		t.rewind(ctx)
		return step.Comment
	}
	if fact := t.state.editedFactOf(got.first); failure != "" && fact != "" {
		t.rewind(ctx)
		return "the fact " + fact + " has been edited since, and the result that it needs is neither in the record nor in its evidence"
	}
	// If another workspace made the record, a failing step shows a real change and is kept. It is left out only if
	// it fails because of something that a test cannot supply.
	onBudget := got.first == nil || got.first.Decision.Stage == decide.StageBudget ||
		r.Code == string(decide.BudgetExceeded) || r.Code == string(decide.LoopDetected)
	if failure != "" && (r.WorkspaceDigest == t.ws.Digest() || onBudget || r.ServedFrom == trace.FromRepeat) {
		t.rewind(ctx)
		return "it rests on time, tokens or other calls that the test does not have (" + failure + ")"
	}
	t.steps = append(t.steps, step)
	t.state.played(step, got.final, r)
	return ""
}

func (t *testBuilder) try(ctx context.Context, step *Step) (outcome, string) {
	got, err := t.player.play(ctx, step, step.Expect == Confirm)
	if err != nil {
		return got, err.Error()
	}
	return got, step.judge(got)
}

func (t *testBuilder) retry(ctx context.Context, step *Step) (outcome, string) {
	t.rewind(ctx)
	return t.try(ctx, step)
}

// rewind undoes a step that was tried and not kept.
func (t *testBuilder) rewind(ctx context.Context) {
	t.player = newPlayer(t.ws, t.player.present)
	for _, step := range t.steps {
		if step.Tool != "" {
			t.try(ctx, step)
		}
	}
}
