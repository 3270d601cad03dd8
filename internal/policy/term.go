package policy

import (
	"maps"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Term is a specialised expression with all of Cedar's own types taken out, for
// code that reasons about every call instead of deciding one.
type Term struct {
	// Op is an operator or a method as Cedar spells it, or one of: value, set,
	// record, negate, variable (context, user, called or now) and ipaddr.
	// Decimals compare with <, and entities with == and contains.
	Op   string
	Args []*Term
	Name string // of a variable, or of the attribute that . or has looks for

	// Texts are a record's keys, or the literal parts between a pattern's wildcards.
	Texts []string

	// Value is a bool, a string or an int64. An entity is a string, a decimal
	// counts ten-thousandths, and a datetime or a duration counts milliseconds.
	Value any
}

// Residual is what is left of one policy for one tool and agent.
type Residual struct {
	Effect Effect // when it matches
	Body   *Term
}

// Residuals returns the policies that can apply to an agent's calls, in file
// order, with the workspace's vars as constants.
func (p *Program) Residuals(agent string) []Residual {
	var residuals []Residual
	for _, r := range p.plan(agent).rules {
		residuals = append(residuals, Residual{r.policy.effectOnMatch(), p.term(r.body, agent)})
	}
	return residuals
}

// NamedAgents returns the agents that some policy names. It treats all others alike.
func (s *Set) NamedAgents() []string {
	var agents []string
	for _, p := range s.Policies {
		agents = append(agents, p.reach.agents...)
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

func (p *Program) term(e *expr, agent string) *Term {
	switch {
	case e.op == opValue:
		return termOf(e.value)
	case e.isVariable("principal"):
		return termOf(types.NewEntityUID(agentEntity, types.String(agent)))
	case e.isVariable("action"):
		return termOf(invokeTool)
	case e.isVariable("resource"):
		return termOf(p.resource.UID)
	case e.op == opAccess && e.args[0].isVariable("principal"):
		if e.name == "vars" {
			return termOf(p.compiler.vars)
		}
		return &Term{Op: string(opVariable), Name: e.name}
	}
	t := &Term{Op: string(e.op), Name: e.name, Texts: e.keys}
	for _, arg := range e.args {
		t.Args = append(t.Args, p.term(arg, agent))
	}
	switch e.op {
	case opLike:
		t.Texts = literalsOf(e.pattern)
	case opCall:
		t.Op, t.Name = e.name, ""
		for operator, method := range decimalMethods {
			if method == e.name {
				t.Op = string(operator)
			}
		}
	case opIn, opIs:
		if len(e.args) == 2 {
			return p.membership(e, t.Args[0], t.Args[1])
		}
	}
	return t
}

// membership writes `in` as a test of the set of an entity and its groups. The
// checker lets only a variable stand on the left, and only its own type follow `is`.
func (p *Program) membership(e *expr, subject, parent *Term) *Term {
	ancestors := &Term{Op: string(opSet), Args: []*Term{subject}}
	if e.args[0].isVariable("resource") {
		for _, group := range p.tool.Groups {
			ancestors.Args = append(ancestors.Args, termOf(types.NewEntityUID(groupEntity, types.String(group))))
		}
	}
	test := opContains
	if e.args[1].typ.Kind == SetOf {
		test = opContainsAny
	}
	return &Term{Op: string(test), Args: []*Term{ancestors, parent}}
}

func termOf(value types.Value) *Term {
	t := &Term{Op: string(opValue)}
	switch v := value.(type) {
	case types.Boolean:
		t.Value = bool(v)
	case types.String:
		t.Value = string(v)
	case types.EntityUID:
		t.Value = string(v.Type) + "::" + string(v.ID)
	case types.Long:
		t.Value = int64(v)
	case types.Decimal:
		t.Value = jsonvalue.Decimal(jsonvalue.Number(v.String())).Shift(decimalPlaces).IntPart()
	case types.Datetime:
		t.Value = v.Milliseconds()
	case types.Duration:
		t.Value = v.ToMilliseconds()
	case types.Set:
		t.Op = string(opSet)
		byText := map[string]types.Value{} // A set's own order changes from run to run.
		for item := range v.All() {
			byText[string(item.MarshalCedar())] = item
		}
		for _, text := range jsonvalue.Keys(byText) {
			t.Args = append(t.Args, termOf(byText[text]))
		}
	case types.Record:
		t.Op = string(opRecord)
		fields := v.Map()
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			t.Texts, t.Args = append(t.Texts, string(key)), append(t.Args, termOf(fields[key]))
		}
	default:
		t.Op, t.Name = "ipaddr", value.String()
	}
	return t
}

// literalsOf splits a pattern at its wildcards. Its JSON form is the only view
// that cedar-go gives of its parts.
func literalsOf(pattern types.Pattern) []string {
	text, _ := pattern.MarshalJSON() // It fails only on invalid UTF-8, which does not parse.
	parsed, _ := jsonvalue.Parse(text)
	parts, _ := parsed.([]any)
	literals := []string{""}
	for _, part := range parts {
		if literal, ok := part.(jsonvalue.Object); ok {
			literals[len(literals)-1], _ = literal["Literal"].(string)
		} else {
			literals = append(literals, "")
		}
	}
	return literals
}
