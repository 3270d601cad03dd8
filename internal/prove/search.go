package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// question asks whether an agent can make some kind of call of a tool. It says
// which kind twice: to the solver, and with the engine's own stages.
type question struct {
	ws    *workspace.Workspace
	tool  *workspace.Tool
	agent string

	encode func(*encoder) string
	holds  func(*policy.Request) bool

	withoutSchema bool // take nothing from the schema but types
}

// find returns such a call, or nil if there is none. An error means that it is not known.
func (s *solver) find(ctx context.Context, q question) (*policy.Request, error) {
	var shape *schema.Shape
	if !q.withoutSchema {
		shape = q.tool.Input.Shape
	}
	e := newEncoder(q.tool, shape)
	goal := q.encode(e)
	if goal == no {
		return nil, nil
	}
	plain := plainCall(q.tool, q.agent)
	roleless := clone(plain)
	roleless.Roles = nil
	for _, r := range []*policy.Request{plain, roleless} {
		if q.holds(r) && q.fitsSchema(r) {
			return q.simplify(r, plain), nil
		}
	}
	e.assert(goal)
	if e.finish(q.ws.Names()); e.gap != "" {
		return nil, fmt.Errorf("%s is not encoded for the solver", e.gap)
	}
	script := e.text.String()
	found, err := s.example(ctx, e, script, plain, s.timeout)
	if found == nil {
		return nil, err
	}
	if !q.holds(found) {
		return nil, errors.New("z3 gave a call that the engine does not confirm")
	}
	for _, preference := range e.preferences {
		stricter := script + "(assert " + preference + ")\n"
		if better, _ := s.example(ctx, e, stricter, plain, min(s.timeout, time.Second)); better != nil && q.holds(better) {
			found, script = better, stricter
		}
	}
	return q.simplify(found, plain), nil
}

func (s *solver) example(ctx context.Context, e *encoder, script string, plain *policy.Request, timeout time.Duration) (*policy.Request, error) {
	if possible, err := s.satisfiable(ctx, script, timeout); !possible {
		return nil, err
	}
	r, err := e.request(ctx, s, plain)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (q question) fitsSchema(r *policy.Request) bool {
	args, _ := splitContext(q.tool, r.Context)
	return q.tool.Input.Validate(args, nil) == nil
}

// simplify undoes each difference from the plain call that the example does not need.
func (q question) simplify(r, plain *policy.Request) *policy.Request {
	try := func(change func(*policy.Request)) {
		other := clone(r)
		if change(other); q.holds(other) && (q.fitsSchema(other) || !q.fitsSchema(r)) {
			r = other
		}
	}
	try(func(r *policy.Request) { r.User = plain.User })
	try(func(r *policy.Request) { r.Tenant = plain.Tenant })
	try(func(r *policy.Request) { r.Now = plain.Now })
	for i := range slices.Backward(r.Roles) {
		try(func(r *policy.Request) { r.Roles = slices.Delete(r.Roles, i, i+1) })
	}
	for i := range slices.Backward(r.Called) {
		try(func(r *policy.Request) { r.Called = slices.Delete(r.Called, i, i+1) })
	}
	for _, name := range jsonvalue.Keys(r.Tags) {
		try(func(r *policy.Request) { delete(r.Tags, name) })
	}
	for _, name := range jsonvalue.Keys(r.Context) {
		// Totals were chosen to go with the arguments.
		if name == contract.TotalsName {
			continue
		}
		try(func(r *policy.Request) {
			if usual, needed := plain.Context[name]; needed {
				r.Context[name] = jsonvalue.Clone(usual)
			} else {
				delete(r.Context, name)
			}
		})
		items, _ := r.Context[name].([]any)
		for i := range slices.Backward(items) {
			try(func(r *policy.Request) { r.Context[name] = slices.Delete(r.Context[name].([]any), i, i+1) })
		}
	}
	if path := ownedArgument(q.tool.Owner); path != "" {
		try(func(r *policy.Request) { r.Context[path] = r.User })
		try(func(r *policy.Request) { r.User, _ = r.Context[path].(string) })
	}
	if path := ownedArgument(q.tool.Tenant); path != "" {
		try(func(r *policy.Request) { r.Context[path] = r.Tenant })
		try(func(r *policy.Request) { r.Tenant, _ = r.Context[path].(string) })
	}
	return r
}

// ownedArgument names the argument that must equal the caller's id, if it is one.
func ownedArgument(ownership *contract.Ownership) string {
	if ownership == nil || len(ownership.Value.Argument()) != 1 {
		return ""
	}
	return ownership.Value.Argument()[0]
}

// agentsOf stands for every agent that can call: the declared ones, or else those
// that the policies name and one that they do not.
func agentsOf(workspaces []*workspace.Workspace, more ...string) []string {
	agents, open := slices.Clone(more), false
	for _, ws := range workspaces {
		agents = append(agents, analysis.NamedAgents(ws.Policies)...)
		for _, agent := range ws.Settings.Agents {
			agents = append(agents, agent.ID)
		}
		open = open || ws.Settings.Agents == nil
	}
	slices.Sort(agents)
	if agents = slices.Compact(agents); !open {
		return agents
	}
	stranger := "any-agent"
	for slices.Contains(agents, stranger) {
		stranger += "-else"
	}
	return append(agents, stranger)
}

// decided returns what a program makes of a call. It reports false for a call
// with a value that does not fit its Cedar type, which proofs do not cover.
func decided(program *policy.Program, r *policy.Request) (policy.Result, bool) {
	result := program.Decide(r)
	return result, result.Invalid == nil
}
