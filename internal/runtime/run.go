package runtime

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// run is one call on its way through the engine.
type run struct {
	*Engine
	ws       *workspace.Workspace
	call     decide.Call
	twoStep  bool             // the caller runs the tool
	detached bool             // the caller runs the tool, and another process reports its result
	asking   bool             // the caller only asks whether the call must wait for a person
	admitted *decide.Decision // the result of Admit, from which each attempt decides again
	decision *decide.Decision
	state    *snapshot
	session  session.State // the session as of the last load or the call's reservation
	answer   Answer
	record   trace.Record // the fields that only the stages know; see finalRecord

	deadline           time.Time // by the real clock
	fingerprint        func() string
	guard              *guard // set while the call holds one of this guard's slots
	probe              bool   // the call tests a half-open breaker
	breakerHasFailures bool   // the breaker is closed, and has counted failures
	cached             *Reply
	approval           *Approval // the approval that the call uses up
	cacheKey           string
	running            session.Running
	awaited            bool          // other calls of the session may be waiting for this one
	waited             time.Duration // how long this call has waited for other calls of the session
	answered           bool          // the tool itself answered, so the answer can be stored for a repeated request id
	observing          bool
	unchecked          *contract.Contract // the tool of an observed call that enforcing would have stopped
	unlogged           bool               // the call was refused because the audit log is down

	queue        *tokenQueue // the rate-limit queue that the call is in
	firstInQueue bool
	queued       time.Duration

	callerAsks bool     // the caller can ask its user, in place of an approval
	unflushed  bool     // its reservation must be put on disk before its tool runs
	together   []string // the ids of earlier calls that run with this one or not at all
	ticket     *ticket  // set while a detached call is being completed

	hiddenInResult jsonvalue.Places // the result's masked places, if the result passed an output schema
}

// stage is one of the steps before a tool runs.
type stage struct {
	name decide.Stage
	do   func(context.Context, *run) next
}

// beforeTool lists the stages in order. They run again from the top whenever the state that they read has changed.
// Only the last stage changes the state that decides later calls, and it does so atomically.
var beforeTool = []stage{
	{decide.StageState, loadState},
	{decide.StageRepeat, answerRepeat},
	{decide.StageState, judge},
	{decide.StageMasks, refuseMasks},
	{decide.StageShadow, stopIfShadowed},
	{decide.StageConfirm, awaitApproval},
	{decide.StageConfirm, stopIfAsking},
	{decide.StageGuards, lookInCache},
	{decide.StageGuards, passGuards},
	{decide.StageReserve, reserve},
}

// next says what happens after a stage.
type next struct {
	done  bool         // the call has its answer
	again bool         // the state has changed, so the stages start again
	wait  func() error // run this and then start again; if it fails, the call has its answer
}

var proceed, done, again = next{}, next{done: true}, next{again: true}

// Run decides a call and, if it may run, runs it.
func (e *Engine) Run(ctx context.Context, call *decide.Call) *Answer {
	return e.RunWith(ctx, call, decide.Options{})
}

// RunWith is Run with options, which policy tests need.
func (e *Engine) RunWith(ctx context.Context, call *decide.Call, options decide.Options) *Answer {
	r := e.newRun(call, options)
	if !begin(ctx, r) && !passAnyway(ctx, r) {
		return recordAnswer(ctx, r)
	}
	if call.Abort != nil && r.tool() != nil && !r.reads() {
		ctx = call.Abort // Cancelling a write would not undo it. It would only lose the outcome.
	}
	if r.observing {
		reply, failure := executeAsSent(ctx, r)
		afterObserved(ctx, r, reply, failure)
	} else {
		reply, failure := execute(ctx, r)
		afterTool(ctx, r, reply, failure)
	}
	return recordAnswer(ctx, r)
}

func newID() string { return uuid.Must(uuid.NewV7()).String() }

func (e *Engine) newRun(call *decide.Call, options decide.Options) *run {
	r := &run{Engine: e, observing: e.Observing(), call: *call}
	r.call.SessionID = call.Caller.Session(call.SessionID)
	if r.call.TraceID == "" {
		r.call.TraceID = newID()
	}
	r.answer = Answer{TraceID: r.call.TraceID, CallID: newID()}
	r.record.ExecutionStatus, r.record.Ending = trace.Skipped, trace.Refused
	if e.options.Audit != nil { // The id is passed on only if there is an audit log to look it up in.
		r.call.ID = r.answer.CallID
	}
	r.admit(options)
	return r
}

func (r *run) admit(options decide.Options) {
	if r.ws = r.Workspace(); r.options.Disk != nil {
		options.Disk = func(tool *workspace.Tool) decide.Disk { return r.options.Disk(r.ws, tool) }
	}
	r.admitted = decide.Admit(r.ws, &r.call, r.now(), options)
	r.decision, r.fingerprint = r.admitted, sync.OnceValue(func() string { return decide.Fingerprint(r.admitted) })
}

func (r *run) tool() *workspace.Tool { return r.admitted.Tool }
func (r *run) reads() bool           { return r.tool().Permission == contract.Read }

// begin takes a call up to the point where its tool runs. If it returns false,
// the answer is complete.
func begin(ctx context.Context, r *run) bool {
	audit := r.options.Audit
	if audit != nil {
		if err := audit.Ready(); err != nil {
			r.record.Stage, r.unlogged = string(decide.StageAudit), true
			r.unavailable("the audit log", err)
			return false
		}
	}
	if r.admitted.Code != "" {
		r.deny()
		return false
	}
	r.deadline, r.state = time.Now().Add(r.tool().Timeout), newSnapshot(r)
	if !passStages(ctx, r) {
		return false
	}
	if r.record.Stage = string(decide.StageExecute); audit == nil || r.cached != nil || r.detached || r.reads() && !r.twoStep {
		return true
	}
	if err := audit.Intent(ctx, intentOf(r)); err != nil {
		r.record.Stage = string(decide.StageAudit)
		r.unavailable("the audit log", err)
		commitOutcome(ctx, r, trace.NotReached, nil)
		return false
	}
	return true
}

// intentOf returns the record that represents a running call until it has an outcome.
func intentOf(r *run) *trace.Record {
	running := *r
	running.record.ExecutionStatus, running.record.Ending = trace.Unknown, trace.MayHaveActed
	intent := finalRecord(&running)
	intent.Code = string(decide.OutcomeUnknown)
	return intent
}

// passStages runs the stages until they reach a result, retrying after waits and conflicts. It reports whether the call was reserved.
func passStages(ctx context.Context, r *run) bool {
	const patience = 10 * time.Second
	defer r.leaveQueue()
	for conflicts := 0; ; {
		switch step := tryStages(ctx, r); {
		case step.wait != nil:
			if step.wait() != nil {
				return false
			}
			// The rules, or where a path leads, may have changed while the call waited.
			ws := r.ws
			if r.admit(r.admitted.Options); r.admitted.Code != "" {
				r.deny()
				return false
			} else if r.ws != ws {
				r.leaveSlot()
				r.state = newSnapshot(r)
			}
		case !step.again:
			return !step.done
		default:
			conflicts++
			if backOff(ctx, conflicts) != nil || time.Since(r.deadline) > patience {
				r.unavailable("the state", ErrConflict)
				return false
			}
		}
	}
}

// tryStages runs the stages once. After a conflict it first locks the keys that it
// tried to write. No lock is held while waiting or across a tool call.
func tryStages(ctx context.Context, r *run) next {
	contested := r.state.contested
	r.keyLocks.lock(contested)
	defer r.keyLocks.unlock(contested)
	r.decision, r.cached, r.probe, r.approval, r.answer.Question = r.admitted, nil, false, nil, ""
	for _, stage := range beforeTool {
		r.record.Stage = string(stage.name)
		if step := stage.do(ctx, r); step.done || step.again || step.wait != nil {
			return step
		}
	}
	return proceed
}
