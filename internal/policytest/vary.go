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
// called, labels, agent, user, roles, tags, vars, now or result; a nil value removes the part.
type change struct {
	path  []string
	value any
}

func (c change) conflicts(other change) bool { return slices.Equal(c.path, other.path) }

// vary returns a seed, with changes, as a test whose new steps expect nothing yet.
func (r *runner) vary(t *trial, s seed, changes []change) *Test {
	step := *s.step
	if step.Want, step.Error = (Want{}), ""; t.term == nil || !t.term.needsResult() {
		step.Result = nil
	} else {
		step.Result = s.result()
	}
	for _, c := range changes {
		if c.path[0] == "facts" && step.Given.Facts[c.path[1]] == nil {
			step.Given.Facts = with(step.Given.Facts, c.path[1], s.facts()[c.path[1]])
		}
		if c.path[0] == "agent" && len(r.ws.Versions(step.Tool)) > 1 { // Another agent may be served another version.
			step.Version = contract.Pin{Version: s.tool.Version, Parts: 3}
		}
		step.apply(c, s.tool)
	}
	test := &Test{Steps: append(slices.Clip(s.before), &step)}
	if s.then != nil {
		test.Steps = append(test.Steps, follower(s, &step, t.mutation))
	}
	return test
}

func (t *term) needsResult() bool { return t.kind == KindResultRule || t.kind == KindFact }

// result returns what the seed's tool answers, or could.
func (s seed) result() jsonvalue.Raw {
	if s.step.Result != nil {
		return s.step.Result
	}
	if s.decision != nil {
		if mock := decide.Mock(s.decision); mock != nil && mock.Result != nil {
			return mock.Result
		}
	}
	if s.tool.Output != nil {
		return jsonvalue.Encode(s.tool.Output.Shape.Example())
	}
	return jsonvalue.Raw("{}")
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
		s.Given.Totals = withValue(s.Given.Totals, rest, totalBefore(s.addend(tool, rest[0]), c.value.(jsonvalue.Number)))
	case "facts":
		s.Given.Facts = with(s.Given.Facts, rest[0], withValue(s.Given.Facts, rest, c.value)[rest[0]]) // A null forgets.
	case "vars":
		s.Vars = withValue(s.Vars, rest, c.value)
	case "called":
		s.Given.Called = toggled(s.Given.Called, text)
	case "labels":
		s.Given.Labels = toggled(s.Given.Labels, text)
	case "roles":
		s.Caller.Roles = slices.DeleteFunc([]string{text}, func(role string) bool { return role == "" })
	case "result":
		s.Result = jsonvalue.Encode(withValue(jsonvalue.Object{"result": objectIn(s.Result)}, c.path, c.value)["result"])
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

// addend returns what the step's call adds to a total, as far as the step alone tells.
func (s *Step) addend(tool *workspace.Tool, name string) decide.Addend {
	total := tool.Totals[slices.IndexFunc(tool.Totals, func(t *contract.Total) bool { return t.Name == name })]
	addend, _ := decide.AddendOf(total, &expr.Scope{Variables: expr.Variables{
		Args: objectIn(s.Args), Shape: tool.Input.Shape, Tool: s.Tool, User: s.Caller.User, Tenant: s.Caller.Tenant, Agent: s.Caller.Agent, Facts: s.Given.Facts,
	}})
	return addend
}

// totalBefore returns the value that a step must be given for a total to come to sum once
// the call's addend is added.
func totalBefore(addend decide.Addend, sum jsonvalue.Number) any {
	amount := jsonvalue.Number(decimal.Max(decimal.Zero, jsonvalue.Decimal(sum).Sub(addend.Amount)).String())
	if addend.Total.Key == nil {
		return amount
	}
	return jsonvalue.Object{addend.Key: amount}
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
