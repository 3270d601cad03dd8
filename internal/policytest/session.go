package policytest

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// session is an engine with empty state, for which it is also the clock and the tools.
type session struct {
	ws      *workspace.Workspace
	engine  *runtime.Engine
	present time.Time
	step    *Step // the one that is being played
	silent  bool  // mocks do not answer
}

func newSession(ws *workspace.Workspace, present time.Time) *session {
	s := &session{ws: ws, present: present}
	s.engine = runtime.New(ws, runtime.Options{Store: state.NewMemory(s.now), Backend: s, Now: s.now, Unguarded: true})
	return s
}

func (s *session) now() time.Time {
	if s.step.Now.IsZero() {
		return s.present
	}
	return s.step.Now
}

// Available implements runtime.Backend.
func (s *session) Available(*contract.Contract) error { return nil }

// Call implements runtime.Backend.
func (s *session) Call(_ context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	if s.step.Result != nil || s.step.Error != "" {
		return runtime.MockReply(&contract.Mock{Result: s.step.Result, Error: s.step.Error})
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
}

func (s *session) callFor(step *Step) *runtime.Call {
	call := &runtime.Call{
		Caller: step.Caller, Tool: step.Tool, Arguments: step.Args, Tags: step.Tags,
		SessionID: "test", TraceID: cmp.Or(step.Trace, "test"), RequestID: step.RequestID,
	}
	if step.Version.Parts > 0 {
		call.Version, call.ForceVersion = step.Version.String(), true
	}
	if len(step.Vars) > 0 {
		call.Vars = jsonvalue.Object{}
		maps.Copy(call.Vars, s.ws.Settings.Vars)
		maps.Copy(call.Vars, step.Vars)
	}
	return call
}

// play makes a step's call. If approve is set and the call waits for a person,
// it is approved and sent again.
func (s *session) play(ctx context.Context, step *Step, approve bool) (outcome, error) {
	s.step = step
	call := s.callFor(step)
	if err := s.engine.Give(ctx, call, step.Given); err != nil {
		return outcome{}, err
	}
	answer := s.engine.Run(ctx, call)
	if !approve || answer.Code != runtime.ConfirmationRequired {
		return outcome{answer, answer}, nil
	}
	if _, err := s.engine.Settle(ctx, runtime.Approver{Local: true}, answer.ApprovalID, true, ""); err != nil {
		return outcome{}, err
	}
	return outcome{answer, s.engine.Run(ctx, call)}, nil
}

// Explain decides one call from empty state, as the first step of a test. The
// tool answers nothing, so only the decision shapes the code.
func Explain(ctx context.Context, ws *workspace.Workspace, step *Step) (*explain.Explanation, error) {
	s := newSession(ws, time.Now())
	s.silent = true
	got, err := s.play(ctx, step, false)
	if err != nil {
		return nil, err
	}
	return explain.Of(ws, got.first), nil
}
