// Package prove settles claims about the role and policy stages, for all calls.
//
// Each claim is asked once for each tool version and each agent that the policies
// can tell apart. What specialising leaves of the policies is written as SMT-LIB.
// If that is not already true or false, z3 looks for a call, and the engine's own
// stages must then confirm it.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// How a proof ends.
const (
	Proved  = "proved"
	Refuted = "refuted"
	Unknown = "unknown"
)

// ErrNoInput means that no test file has a proof.
var ErrNoInput = errors.New("there are no proofs")

// Options tune a run.
type Options struct {
	Timeout time.Duration // for each question to z3; 0 is DefaultTimeout
}

// Result is how every proof ended, in file order.
type Result struct {
	Proofs  []*Outcome `json:"proofs"`
	Summary Summary    `json:"summary"`
}

// Summary counts the proofs by status.
type Summary struct {
	Proved  int `json:"proved"`
	Refuted int `json:"refuted"`
	Unknown int `json:"unknown"`
}

// OK reports whether all were proved.
func (r *Result) OK() bool { return r.Summary.Proved == len(r.Proofs) }

// Outcome is how one proof ended.
type Outcome struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status string `json:"status"`
	// Reason says what the counterexample meets, or why the proof is unknown.
	Reason         string   `json:"reason,omitzero"`
	Counterexample *Call    `json:"counterexample,omitzero"`
	Test           string   `json:"test,omitzero"` // to paste into a test file
	Notes          []string `json:"notes,omitempty"`
}

// Run settles the entries of test files' proofs. The error is ErrNoInput if
// there are none, and a source.Diagnostics if some are broken.
func Run(ctx context.Context, ws *workspace.Workspace, entries []*source.Node, options Options) (*Result, error) {
	if len(entries) == 0 {
		return nil, ErrNoInput
	}
	reader := &source.Reader{}
	proofs := make([]*proof, len(entries))
	for i, entry := range entries {
		proofs[i] = readProof(reader, ws, entry)
	}
	if err := reader.Problems.Err(); err != nil {
		return nil, err
	}
	s := newSolver(cmp.Or(options.Timeout, DefaultTimeout))
	defer s.close()
	result := &Result{}
	counts := map[string]*int{Proved: &result.Summary.Proved, Refuted: &result.Summary.Refuted, Unknown: &result.Summary.Unknown}
	for _, p := range proofs {
		outcome := (&attempt{proof: p, ws: ws, solver: s}).settle(ctx)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.Proofs = append(result.Proofs, outcome)
		*counts[outcome.Status]++
	}
	return result, nil
}

// attempt is the work on one proof.
type attempt struct {
	*proof
	ws     *workspace.Workspace
	solver *solver
}

// finding is a call of some kind, with the question that it answers.
type finding struct {
	question
	permit  *policy.Program
	request *policy.Request
}

// search asks a question of every tool and agent that the permit can describe.
// It goes on after one that has no answer, since a later one may have a call.
func (a *attempt) search(ctx context.Context, ask func(q *question, permit *policy.Program)) (*finding, error) {
	const patience = 3 // A hard question is often the same for every tool.
	var first error
	slow := 0
	agents := agentsOf([]*workspace.Workspace{a.ws}, a.agents...)
	for i, tool := range a.ws.Tools {
		for _, agent := range agents {
			if len(a.programs[i].Policies(agent)) == 0 {
				continue
			}
			q := question{ws: a.ws, tool: tool, agent: agent}
			ask(&q, a.programs[i])
			request, err := a.solver.find(ctx, q)
			if request != nil {
				return &finding{q, a.programs[i], request}, nil
			}
			if errors.Is(err, errTimeout) {
				slow++
			}
			if err != nil && first == nil {
				first = fmt.Errorf("%s, called by %s: %w", tool.ID(), agent, err)
			}
			if slow == patience || ctx.Err() != nil {
				return nil, cmp.Or(first, ctx.Err())
			}
		}
	}
	return nil, first
}

func (a *attempt) settle(ctx context.Context) *Outcome {
	outcome := &Outcome{Name: a.name, File: a.pos.File.Name, Line: a.pos.Line, Status: Unknown, Notes: a.unknownAgents()}
	found, err := a.search(ctx, a.against(false))
	if found != nil {
		a.refute(outcome, found)
		return outcome
	}
	if err == nil {
		// Cedar would say that a permit which fails does not match. But a sum that
		// overflows is just what "never above 100" is meant to take in.
		if found, err = a.search(ctx, a.against(true)); found != nil {
			err = fmt.Errorf("the proof's own permit overflows, so it cannot say whether it means this call: %s; bound the values in the permit or the schema",
				found.call(found.request, found.permit))
		}
	}
	if err == nil {
		err = a.checkMatches(ctx, outcome)
	}
	if err != nil {
		outcome.Reason = err.Error()
	} else {
		outcome.Status = Proved
	}
	return outcome
}

// against asks for a call that breaks the claim, among those that the permit
// matches or else among those on which it fails.
func (a *attempt) against(failing bool) func(*question, *policy.Program) {
	return func(q *question, permit *policy.Program) {
		tool, agent := q.tool, q.agent
		q.encode = func(e *encoder) string {
			runs := e.and(e.hasRole(), e.decide(tool.Policy, agent).runs)
			if a.claim == Always {
				runs = not(runs)
			}
			meant := e.decide(permit, agent)
			if failing {
				return e.and(meant.fails, runs)
			}
			return e.and(meant.runs, runs)
		}
		q.holds = func(r *policy.Request) bool {
			meant := permit.Decide(r)
			result, fits := decided(tool.Policy, r)
			runs := tool.Allows(r.Roles) && result.Effect != policy.Deny
			return fits && runs == (a.claim == Never) && (failing && meant.Err != nil || !failing && meant.Effect == policy.Allow)
		}
	}
}

// checkMatches makes sure that a claim which holds is about some call.
func (a *attempt) checkMatches(ctx context.Context, outcome *Outcome) error {
	matches := func(withoutSchema bool) (*finding, error) {
		return a.search(ctx, func(q *question, permit *policy.Program) {
			q.withoutSchema = withoutSchema
			q.encode = func(e *encoder) string { return e.decide(permit, q.agent).runs }
			q.holds = func(r *policy.Request) bool { return permit.Decide(r).Effect == policy.Allow }
		})
	}
	found, err := matches(false)
	if found == nil && err == nil && a.claim == Never {
		if found, err = matches(true); found != nil {
			outcome.Notes = append(outcome.Notes, "it holds by the schemas alone, as no valid arguments match its permit; check the permit for a misspelt value")
		}
	}
	switch {
	case err != nil:
		outcome.Notes = append(outcome.Notes, "it is not known whether its permit matches any call: "+err.Error())
	case found == nil:
		return errors.New("its permit matches no call at all, so it says nothing; look for a misspelt value, or conditions that exclude each other")
	}
	return nil
}

// unknownAgents notes what may be a slip, which nothing else can catch when agents are not declared.
func (a *attempt) unknownAgents() []string {
	var notes []string
	named := analysis.NamedAgents(a.ws.Policies)
	for _, agent := range a.agents {
		if a.ws.Settings.Agents != nil || slices.Contains(named, agent) {
			continue
		}
		note := fmt.Sprintf("no policy names the agent %q, so it stands for any unknown agent", agent)
		if meant := source.Nearest(agent, named); meant != "" {
			note += fmt.Sprintf("; did you mean %q?", meant)
		}
		notes = append(notes, note)
	}
	return notes
}

func (a *attempt) refute(outcome *Outcome, f *finding) {
	call := f.call(f.request, f.permit, f.tool.Policy)
	outcome.Status, outcome.Counterexample, outcome.Reason = Refuted, call, grounds(f.ws, f.tool, f.request)
	if call.Free != nil {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("it rests on derived values or totals, which a proof leaves free: %s", call.Free))
	}
	step, decision := f.step(f.request, call)
	switch {
	case decision.Request == nil && (a.claim == Never || f.tool.Allows(f.request.Roles) && decision.Tool != nil):
		step.Comment = fmt.Sprintf("as written, the test stops at the %s stage, which proofs do not cover: %s", decision.Stage, decision.Message)
	case decision.Request != nil && !f.holds(decision.Request):
		step.Comment = "as written, the test gives the policies other values than the counterexample's; change its arguments, or add given facts"
	}
	if step.Comment != "" { // It goes with the test too, which could otherwise pass for the wrong reason.
		outcome.Notes = append(outcome.Notes, step.Comment)
	}
	switch {
	case a.claim == Never:
		step.Expect = policytest.Deny
	case f.tool.Confirm.Always:
		step.Expect = policytest.Confirm
	default:
		step.Expect = policytest.Allow
	}
	outcome.Test = policytest.Write(&policytest.Test{Name: a.name, Steps: []*policytest.Step{step}})
}

// grounds says what the role and policy stages make of a call.
func grounds(ws *workspace.Workspace, tool *workspace.Tool, r *policy.Request) string {
	result := tool.Policy.Decide(r)
	ids := make([]string, len(result.Policies))
	for i, p := range result.Policies {
		ids[i] = p.ID
	}
	switch by := strings.Join(ids, ", "); {
	case len(ws.Served(r.Agent, tool.Name)) == 0:
		return "refused, as the agent does not have the tool"
	case !tool.Allows(r.Roles):
		return "refused, as the user has none of allowed_roles"
	case result.Err != nil:
		return "denied, as " + result.Err.Error()
	case result.Effect == policy.Allow:
		return "allowed by " + by
	case result.Effect == policy.Confirm:
		return "allowed once a person confirms, by " + by
	case by == "":
		return "denied, as no permit matches"
	default:
		return "denied by " + by
	}
}
