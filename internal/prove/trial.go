package prove

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// trial is one call as the engine decided it.
type trial struct {
	step     *policytest.Step
	tool     *workspace.Tool
	decision *decide.Decision
	scope    *expr.Scope
	request  *policy.Request // what policies see of the call, even if it did not get as far as them
}

// try puts a call through Decide. It returns nil if the arguments or the state are not valid.
func try(ws *workspace.Workspace, tool *workspace.Tool, step *policytest.Step) *trial {
	now := cmp.Or(step.Now, plainTime)
	known := session.State{Session: &session.Session{}, Workspace: ws, Caller: step.Caller, Wide: session.MemoryLedgers{}}
	args, err := decide.ParseArguments(step.Args)
	if err != nil || tool.Prepare(args, nil) != nil || known.Give(step.Given, now) != nil {
		return nil
	}
	t := &trial{step: step, tool: tool, decision: decide.Decide(ws, &decide.Call{
		Caller: step.Caller, Tool: tool.Name, Version: tool.Version.String(), Arguments: step.Args, RequestID: step.RequestID, Tags: step.Tags,
	}, now, known, decide.Options{ForceVersion: true})}
	if t.decision.Problems != nil {
		return nil
	}
	who := step.Caller
	t.scope = &expr.Scope{Variables: expr.Variables{
		Args: args, Shape: tool.Input.Shape, Tool: tool.Name, Parts: t.decision.Parts, Agent: who.Agent, User: who.User, Tenant: who.Tenant, Roles: who.Roles,
		Tags: step.Tags, Vars: ws.Settings.Vars, Called: step.Given.Called, Labels: step.Given.Labels, Facts: known.Facts(t.decision.Call), Now: now,
	}}
	if seen := t.decision.Request; seen != nil {
		t.request = new(*seen)
		t.request.Labels = step.Given.Labels // The engine looks them up only if its own checks read them.
		return t
	}
	context, totals := maps.Clone(args), jsonvalue.Object{}
	for _, derived := range tool.Derive {
		context[derived.Name], _ = derived.Compute(t.scope) // A permit that reads one that failed does not match.
	}
	for _, total := range tool.Totals {
		if addend, err := decide.AddendOf(total, t.scope); err == nil {
			sum, _ := known.Sum(t.decision, addend) // What was given is known.
			totals[total.Name] = jsonvalue.Number(sum.String())
		}
	}
	context[contract.TotalsName] = totals
	t.request = &policy.Request{
		Agent: who.Agent, User: who.User, Tenant: who.Tenant, Roles: who.Roles, Tags: step.Tags, Now: now, Context: context,
		Called: step.Given.Called, Labels: step.Given.Labels,
	}
	return t
}

// described reports whether a test holds for some part of the call, or for every part.
func (t *trial) described(every bool, holds func(*policy.Request) bool) bool {
	if t.decision.Tool == nil || len(t.decision.Parts) == 0 {
		return holds(t.request)
	}
	for _, part := range t.decision.Parts {
		r := *t.request
		if r.Context = with(maps.Clone(r.Context), contract.PartName, part.Object()); holds(&r) != every {
			return !every
		}
	}
	return every
}

// asksPerson reports whether the contract would have the call confirmed, were it allowed.
func (t *trial) asksPerson() bool {
	if when := t.tool.Confirm.When; when != nil {
		asks, _ := when.Holds(t.scope)
		return asks
	}
	return t.tool.Confirm.Always
}

// grounds says what Decide made of a call.
func grounds(d *decide.Decision) string {
	switch by := strings.Join(d.Policies, ", "); {
	case d.Code == decide.UnknownTool:
		return "refused, as the agent does not have the tool"
	case d.Code == decide.PermissionDenied:
		return "refused, as the user has none of allowed_roles"
	case d.Err != nil:
		return "denied, as " + d.Err.Error()
	case d.Effect == policy.Allow:
		return "allowed by " + by
	case d.Effect == policy.Confirm:
		return "allowed once a person confirms, by " + by
	case by != "":
		return "denied by " + by
	case d.Code == decide.PolicyDenied:
		return "denied, as no permit matches"
	}
	return "refused as " + string(d.Code) + ": " + d.Message
}

// plainSteps are the calls to try before the solver is asked: an ordinary one, with a role and with none.
func plainSteps(ws *workspace.Workspace, c *call) []*policytest.Step {
	r := plainCall(c.move)
	args, _ := splitContext(c.tool, r.Context)
	step := stepOf(ws, c.tool, r, args)
	if c.readsTime {
		step.Now = r.Now
	}
	roleless := *step
	roleless.Caller.Roles = nil
	return []*policytest.Step{step, &roleless}
}

// simplify tries to undo each difference between an example and plain calls. It returns nothing: the function still
// reports whether the changed steps are still an example, and must keep the last ones that are.
func simplify(ws *workspace.Workspace, steps []*policytest.Step, still func([]*policytest.Step) bool) {
	attempt := func(change func(int, *policytest.Step)) {
		changed := make([]*policytest.Step, len(steps))
		for i, step := range steps {
			changed[i] = new(*step)
			change(i, changed[i])
		}
		if still(changed) {
			steps = changed
		}
	}
	without := func(list []string, item string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == item })
	}
	// The solver's first choice for a second user is the empty id, which would read as if the hole were a missing user.
	if slices.ContainsFunc(steps, func(s *policytest.Step) bool { return s.Caller.User == "" }) {
		attempt(func(_ int, s *policytest.Step) { s.Caller.User = cmp.Or(s.Caller.User, "u2") })
	}
	if slices.ContainsFunc(steps, func(s *policytest.Step) bool { return s.Caller.Tenant == "" }) {
		attempt(func(_ int, s *policytest.Step) { s.Caller.Tenant = cmp.Or(s.Caller.Tenant, "t2") })
	}
	first := steps[0]
	for _, role := range first.Caller.Roles {
		attempt(func(_ int, s *policytest.Step) { s.Caller.Roles = without(s.Caller.Roles, role) })
	}
	for _, tool := range first.Given.Called {
		attempt(func(_ int, s *policytest.Step) { s.Given.Called = without(s.Given.Called, tool) })
	}
	for _, label := range first.Given.Labels {
		attempt(func(_ int, s *policytest.Step) { s.Given.Labels = without(s.Given.Labels, label) })
	}
	for _, name := range jsonvalue.Keys(first.Tags) {
		attempt(func(_ int, s *policytest.Step) { s.Tags = lacking(s.Tags, name) })
	}
	for _, name := range jsonvalue.Keys(first.Given.Facts) {
		attempt(func(_ int, s *policytest.Step) { s.Given.Facts = lacking(s.Given.Facts, name) })
	}
	for at, step := range slices.Clone(steps) {
		inStep := func(change func(*policytest.Step)) {
			attempt(func(i int, s *policytest.Step) {
				if i == at {
					change(s)
				}
			})
		}
		if step.Result != nil {
			inStep(func(s *policytest.Step) { s.Result = nil })
		}
		sent, _ := decide.ParseArguments(step.Args)
		usual, _ := toolOf(ws, step).Input.Shape.Example().(jsonvalue.Object)
		for _, name := range jsonvalue.Keys(lacking(sent, "request_id")) {
			for _, value := range []any{usual[name], nil} {
				inStep(func(s *policytest.Step) {
					args, _ := decide.ParseArguments(s.Args)
					if args[name] = value; value == nil {
						delete(args, name)
					}
					s.Args = jsonvalue.Encode(args)
				})
			}
		}
	}
}

// lacking returns a copy of a map without a key; nil if that leaves nothing.
func lacking[V any](all map[string]V, key string) map[string]V {
	rest := maps.Clone(all)
	if delete(rest, key); len(rest) == 0 {
		return nil
	}
	return rest
}

func toolOf(ws *workspace.Workspace, step *policytest.Step) *workspace.Tool {
	return workspace.Highest(ws.VersionsFor(step.Tool), step.Version)
}
