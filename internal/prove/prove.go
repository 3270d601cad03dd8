// Package prove settles claims about every call, and about every sequence of calls.
//
// A question is written as SMT-LIB constraints that every real call satisfies, so if z3 finds no model, there is no
// such call. A model proves nothing by itself: it becomes a counterexample only once the engine has run it.
//
// Terms are strings of SMT-LIB. A comment that a function "says" something means that it returns a
// Boolean term with that meaning. A value is "free" if the solver may choose it, and "left free" if
// that is because it has no encoding.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

// DefaultDepth is the length of the longest sequence that is searched for a counterexample.
const DefaultDepth = 12

// Options tune a run.
type Options struct {
	Timeout time.Duration // for each question to z3, and for each search; 0 is DefaultTimeout
	Depth   int           // 0 is DefaultDepth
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
	// Reason says how the counterexample breaks the claim, or why the proof is unknown.
	Reason         string          `json:"reason,omitzero"`
	Counterexample *Counterexample `json:"counterexample,omitzero"`
	Test           string          `json:"test,omitzero"`  // to paste into a test file
	Depth          int             `json:"depth,omitzero"` // of an unknown: the longest sequences that were searched
	Notes          []string        `json:"notes,omitempty"`
}

func (o *Outcome) refute(example *Counterexample, reason string, steps []*policytest.Step) {
	o.Status, o.Counterexample, o.Reason = Refuted, example, reason
	o.Test = policytest.Write(&policytest.Test{Name: o.Name, Steps: steps})
}

// claim is what one proof says.
type claim interface {
	// settle returns nil after it has proved the claim or has marked the outcome as refuted. An error says
	// why the result is unknown.
	settle(context.Context, *prover, *Outcome) error
}

// Inspect reports the entries that are broken, and settles none.
func Inspect(ws *workspace.Workspace, entries []*source.Node) source.Diagnostics {
	r := &reader{ws: ws}
	for _, entry := range entries {
		r.claim(entry)
	}
	return r.Problems
}

// Run settles the entries of test files' proofs. The error is ErrNoInput if
// there are none, and a source.Diagnostics if some are broken.
func Run(ctx context.Context, ws *workspace.Workspace, entries []*source.Node, options Options) (*Result, error) {
	if len(entries) == 0 {
		return nil, ErrNoInput
	}
	r, result := &reader{ws: ws}, &Result{}
	claims := make([]claim, len(entries))
	for i, entry := range entries {
		claims[i] = r.claim(entry)
		result.Proofs = append(result.Proofs, &Outcome{Name: r.String(entry.Get("name")), File: entry.Pos.File.Name, Line: entry.Pos.Line, Status: Proved})
	}
	if err := r.Problems.Err(); err != nil {
		return nil, err
	}

	p := newProver(options, ws)
	defer p.close()
	counts := map[string]*int{Proved: &result.Summary.Proved, Refuted: &result.Summary.Refuted, Unknown: &result.Summary.Unknown}
	for i, outcome := range result.Proofs {
		if err := claims[i].settle(ctx, p, outcome); err != nil {
			outcome.Status, outcome.Reason = Unknown, err.Error()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		*counts[outcome.Status]++
	}
	return result, nil
}

// prover is what all the proofs of a run share.
type prover struct {
	*solver
	ws    *workspace.Workspace
	depth int
	named []string // the agents that are declared, or that some policy names
	open  bool     // others can call too
	// agents stands for every agent that can call: those, and if there can be others, one of them.
	agents []string
}

// newProver takes its agents from all the workspaces, and asks about the first.
func newProver(options Options, workspaces ...*workspace.Workspace) *prover {
	p := &prover{solver: newSolver(cmp.Or(options.Timeout, DefaultTimeout)), ws: workspaces[0], depth: cmp.Or(options.Depth, DefaultDepth)}
	var named []string
	for _, ws := range workspaces {
		named, p.open = append(named, analysis.NamedAgents(ws.Policies)...), p.open || ws.Settings.Agents == nil
		for _, agent := range ws.Settings.Agents {
			named = append(named, agent.ID)
		}
	}
	return p.naming(named)
}

// naming returns a prover that also tells these agents apart.
func (p *prover) naming(agents []string) *prover {
	other := *p
	other.named = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.named, agents))))
	if other.agents = other.named; p.open {
		stranger := "any-agent"
		for slices.Contains(other.named, stranger) {
			stranger += "-else"
		}
		other.agents = append(slices.Clip(other.named), stranger)
	}
	return &other
}

// moves returns each version of the tools, with each agent for which some permit can match.
func (p *prover) moves(tools []string) (moves []move) {
	for _, name := range tools {
		for _, tool := range slices.Backward(p.ws.Versions(name)) {
			for _, agent := range p.agents {
				if tool.Policy.MayPermit(agent) {
					moves = append(moves, move{tool, agent})
				}
			}
		}
	}
	return moves
}

// wrap says which move an error is about; nil stays nil.
func (m move) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, called by %s: %w", m.tool.ID(), m.agent, err)
}
