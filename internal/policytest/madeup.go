package policytest

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// madeUpCall is a call that fits a tool's schema, roles and ownership, as far as
// that can be guessed. It borrows from the suite's call that is most like it.
func (r *runner) madeUpCall(tool *workspace.Tool) *Step {
	step := &Step{Tool: tool.Name, Setting: Setting{Caller: decide.Caller{Agent: r.tests[0].Steps[0].Caller.Agent, User: "u1", Tenant: "t1"}}}
	args := tool.Input.Shape.Example()
	if like := r.mostLike(tool); like != nil {
		step.Caller = like.Call.Caller
		if facts := (seed{decision: like}).facts(); len(facts) > 0 {
			step.Given.Facts = facts
		}
		for _, name := range tool.Input.Shape.Required {
			if value := like.Arguments[name]; value != nil {
				args = withValue(args, []string{name}, value)
			}
		}
	}
	if !tool.Allows(step.Caller.Roles) {
		step.Caller.Roles = tool.AllowedRoles[:1]
	}
	for _, agent := range r.ws.Settings.Agents {
		if r.ws.Served(step.Caller.Agent, tool.Name) == nil {
			step.Caller.Agent = agent.ID
		}
	}
	if len(r.ws.Versions(tool.Name)) > 1 {
		step.Version = contract.Pin{Version: tool.Version, Parts: 3}
	}
	own := func(ownership *contract.Ownership, id *string) {
		if ownership != nil && ownership.Value.Argument() != nil {
			*id = cmp.Or(*id, "1")
			args = withValue(args, ownership.Value.Argument(), *id)
		}
	}
	own(tool.Tenant, &step.Caller.Tenant)
	own(tool.Owner, &step.Caller.User)
	if tool.SQL != nil {
		args = withValue(args, []string{tool.SQL.Argument}, "SELECT 1")
	}
	if step.Args = jsonvalue.Encode(args); tool.Idempotent {
		step.RequestID = "r1"
	}
	return step
}

// mostLike returns the suite's valid call that shares the most required arguments and rules with a
// tool, or nil if none shares any.
func (r *runner) mostLike(tool *workspace.Tool) (best *decide.Decision) {
	most := 0
	for _, d := range r.decisions() {
		if d.Stage != decide.StageRules && d.Stage != decide.StagePolicy {
			continue
		}
		shared := 0
		for _, name := range tool.Input.Shape.Required {
			if d.Arguments[name] != nil {
				shared++
			}
		}
		for _, rule := range tool.Rules {
			if slices.ContainsFunc(d.Tool.Rules, func(other *contract.Rule) bool { return other.Node == rule.Node }) {
				shared++
			}
		}
		if shared > most {
			best, most = d, shared
		}
	}
	return best
}
