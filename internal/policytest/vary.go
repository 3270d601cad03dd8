package policytest

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// change sets one part of a call. Its path starts with args, totals, facts,
// called, agent, user, tags, vars or now; a nil value removes the part.
type change struct {
	path  []string
	value any
}

func (c change) conflicts(other change) bool { return slices.Equal(c.path, other.path) }

// vary returns a seed, with changes, as a test whose last step expects nothing yet.
func (r *runner) vary(s seed, changes []change) *Test {
	step := *s.step
	step.Want, step.Result, step.Error = Want{}, nil, ""
	for _, c := range changes {
		if c.path[0] == "facts" && step.Given.Facts[c.path[1]] == nil {
			step.Given.Facts = with(step.Given.Facts, c.path[1], s.facts()[c.path[1]])
		}
		if c.path[0] == "agent" && len(r.ws.Versions(step.Tool)) > 1 { // Another agent may be served another version.
			step.Version = contract.Pin{Version: s.tool.Version, Parts: 3}
		}
		step.apply(c, s.tool)
	}
	return &Test{Steps: append(slices.Clip(s.before), &step)}
}

// facts returns those that the seed's session had, given or remembered.
func (s seed) facts() jsonvalue.Object {
	if s.decision == nil {
		return s.step.Given.Facts
	}
	facts, _ := s.decision.Variables.Value("facts")
	object, _ := facts.(jsonvalue.Object)
	return object
}

func (s *Step) apply(c change, tool *workspace.Tool) {
	text, _ := c.value.(string)
	switch rest := c.path[1:]; c.path[0] {
	case "args":
		args, _ := jsonvalue.Parse(s.Args)
		s.Args = jsonvalue.Encode(withValue(args, rest, c.value))
	case "totals":
		s.Given.Totals = withValue(s.Given.Totals, rest, s.totalBefore(tool, rest[0], c.value))
	case "facts":
		s.Given.Facts = with(s.Given.Facts, rest[0], withValue(s.Given.Facts, rest, c.value)[rest[0]]) // A null forgets.
	case "vars":
		s.Vars = withValue(s.Vars, rest, c.value)
	case "called":
		s.Given.Called = toggled(s.Given.Called, text)
	case "agent":
		s.Caller.Agent = text
	case "now":
		s.Now, _ = source.ParseTime(text)
	case "tags":
		tags := map[string]string{rest[0]: text}
		for name, value := range s.Tags {
			tags[name] = cmp.Or(tags[name], value)
		}
		if s.Tags = tags; c.value == nil {
			delete(tags, rest[0])
		}
	case "user":
		switch rest[0] {
		case "id":
			s.Caller.User = text
		case "tenant":
			s.Caller.Tenant = text
		default:
			s.Caller.Roles = toggled(s.Caller.Roles, text)
		}
	}
}

// totalBefore returns what must be given for a total to come to sum with this call.
func (s *Step) totalBefore(tool *workspace.Tool, name string, sum any) any {
	total := tool.Totals[slices.IndexFunc(tool.Totals, func(t *contract.Total) bool { return t.Name == name })]
	args, _ := jsonvalue.Parse(s.Args)
	scope := &expr.Scope{Variables: expr.Variables{Shape: tool.Input.Shape, User: s.Caller.User, Facts: s.Given.Facts}}
	scope.Args, _ = args.(jsonvalue.Object)
	addend, _ := total.Addend(scope)
	before := jsonvalue.Number(decimal.Max(decimal.Zero, jsonvalue.Decimal(sum.(jsonvalue.Number)).Sub(addend)).String())
	if total.Key == nil {
		return before
	}
	key, _ := total.Key.Text(scope)
	return jsonvalue.Object{key: before}
}

func withValue(object any, path []string, value any) jsonvalue.Object {
	fields, _ := object.(jsonvalue.Object)
	changed := with(fields, path[0], value)
	if len(path) > 1 {
		changed[path[0]] = withValue(fields[path[0]], path[1:], value)
	} else if value == nil {
		delete(changed, path[0])
	}
	return changed
}

func toggled(set []string, item string) []string {
	if at := slices.Index(set, item); at >= 0 {
		return slices.Delete(slices.Clone(set), at, at+1)
	}
	return append(slices.Clip(set), item)
}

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

// mostLike returns the valid call that has the most of a tool's required
// arguments, and better one of a tool that shares its rules; or nil.
func (r *runner) mostLike(tool *workspace.Tool) (best *decide.Decision) {
	most := 0
	for _, d := range slices.Concat(r.decisions...) {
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
