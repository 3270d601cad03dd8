package policytest

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// player runs steps through an engine that starts with empty state. It also acts as that engine's clock and tools.
type player struct {
	ws      *workspace.Workspace
	engine  *runtime.Engine
	present time.Time
	step    *Step                  // the one that is being played
	reached func(*decide.Decision) // if set, is told of each call that reaches its tool
	silent  bool                   // mocks do not answer
	played  outcome                // what the tool did in this step
}

func newPlayer(ws *workspace.Workspace, present time.Time) *player {
	s := &player{ws: ws, present: present}
	s.engine = runtime.New(ws, runtime.Options{Store: state.NewMemory(s.now), Backend: s, Now: s.now, Unguarded: true})
	return s
}

func (s *player) now() time.Time {
	if s.step.Now.IsZero() {
		return s.present
	}
	return s.step.Now
}

// Available implements runtime.Backend.
func (s *player) Available(*contract.Contract) error { return nil }

// Call implements runtime.Backend.
func (s *player) Call(_ context.Context, call *runtime.Invocation) (reply runtime.Reply, err error) {
	defer func() { s.played.ran, s.played.replied = true, reply.Result }()
	if d := call.Decision(); conditionsReadFacts(d.Tool) {
		s.played.facts, _ = d.Variables.Value("facts")
	}
	if s.reached != nil {
		s.reached(call.Decision())
	}
	if s.step.Result != nil || s.step.Error != "" {
		return runtime.MockReply(&contract.Mock{Result: s.step.Result, Error: s.step.Error, Refused: s.step.Refused})
	}
	if mock := call.Mock(); mock != nil && !s.silent {
		return runtime.MockReply(mock)
	}
	return runtime.Reply{}, nil
}

// outcome is what came of a step.
type outcome struct {
	first *runtime.Answer
	final *runtime.Answer // after approval, if the call was approved; else the same

	ran     bool          // the tool was called
	replied jsonvalue.Raw // what it returned, with no mask
	// facts is a copy of the facts that the call saw, if coverage needs them. The decision's own facts are a live
	// view of the session, which later steps change.
	facts any
}

// result is what the tool returned, as expressions see it.
func (o outcome) result() any {
	document, err := output.Parse(o.replied, nil)
	if err != nil {
		return nil
	}
	value, _ := document.Value() // If the result has no value, an expression fails on nil as it did in the call.
	return value
}

func callFor(ws *workspace.Workspace, step *Step) (*decide.Call, decide.Options) {
	var options decide.Options
	call := &decide.Call{
		Caller: step.Caller, Tool: step.Tool, Arguments: step.Args, Tags: step.Tags,
		SessionID: "test" + step.Session, TraceID: cmp.Or(step.Trace, "test"), RequestID: step.RequestID,
	}
	if step.Version.Parts > 0 {
		call.Version, options.ForceVersion = step.Version.String(), true
	}
	if len(step.Vars) > 0 {
		options.Vars = jsonvalue.Object{}
		maps.Copy(options.Vars, ws.Settings.Vars)
		maps.Copy(options.Vars, step.Vars)
	}
	return call, options
}

// play makes a step's call. If approve is set and the call waits for a person,
// it is approved and sent again.
func (s *player) play(ctx context.Context, step *Step, approve bool) (outcome, error) {
	s.step, s.played = step, outcome{}
	call, options := callFor(s.ws, step)
	if err := s.engine.Give(ctx, call, step.Given); err != nil {
		return outcome{}, err
	}
	first := s.engine.RunWith(ctx, call, options)
	final := first
	if approve && first.Code == decide.ConfirmationRequired {
		if _, err := s.engine.AnswerApproval(ctx, runtime.Approver{Local: true}, first.ApprovalID, true, ""); err != nil {
			return outcome{}, err
		}
		final = s.engine.RunWith(ctx, call, options)
	}
	s.played.first, s.played.final = first, final
	return s.played, nil
}

// Played is how a step ended.
type Played struct {
	Decision *decide.Decision
	Code     decide.Code
	Ending   trace.Ending
}

// Play makes calls from empty state, approves those that wait for a person, and expects
// nothing of them. It calls reached when a call gets to its tool, while the facts are as it saw them.
func Play(ctx context.Context, ws *workspace.Workspace, steps []*Step, reached func(step int, d *decide.Decision)) ([]Played, error) {
	s, played := newPlayer(ws, time.Now()), make([]Played, len(steps))
	for i, step := range steps {
		s.reached = func(d *decide.Decision) { reached(i, d) }
		got, err := s.play(ctx, step, true)
		if err != nil {
			return nil, err
		}
		played[i] = Played{got.first.Decision, got.final.Code, got.final.Ending}
	}
	return played, nil
}

// Explain decides one call from empty state, as the first step of a test. The
// tool answers nothing, so only the decision shapes the code.
func Explain(ctx context.Context, ws *workspace.Workspace, step *Step) (*explain.Explanation, error) {
	s := newPlayer(ws, time.Now())
	s.silent = true
	got, err := s.play(ctx, step, false)
	if err != nil {
		return nil, err
	}
	return explain.Of(ws, got.first), nil
}
