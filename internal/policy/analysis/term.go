package analysis

import (
	"maps"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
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
	Effect policy.Effect // when it matches
	Body   *Term
}

// Residuals returns the policies that can apply to an agent's calls, in file
// order, with the workspace's vars as constants.
func Residuals(p *policy.Program, agent string) []Residual {
	var residuals []Residual
	for _, r := range p.Rules(agent) {
		residuals = append(residuals, Residual{r.Policy.Effect(), term(p, r.Body, agent)})
	}
	return residuals
}

func term(p *policy.Program, e *policy.Expr, agent string) *Term {
	switch {
	case e.Op == policy.OpValue:
		return termOf(e.Value)
	case e.IsVariable("principal"):
		return termOf(types.NewEntityUID(policy.AgentEntity, types.String(agent)))
	case e.IsVariable("action"):
		return termOf(policy.InvokeTool)
	case e.IsVariable("resource"):
		return termOf(p.Tool().Entity().UID)
	case e.Op == policy.OpAccess && e.Args[0].IsVariable("principal"):
		if e.Name == "vars" {
			return termOf(p.Vars())
		}
		return &Term{Op: string(policy.OpVariable), Name: e.Name}
	}
	t := &Term{Op: string(e.Op), Name: e.Name, Texts: e.Keys}
	for _, arg := range e.Args {
		t.Args = append(t.Args, term(p, arg, agent))
	}
	switch e.Op {
	case policy.OpLike:
		t.Texts = literalsOf(e.Pattern)
	case policy.OpCall:
		t.Op, t.Name = e.Name, ""
		for operator, method := range policy.DecimalMethods {
			if method == e.Name {
				t.Op = string(operator)
			}
		}
	case policy.OpIn, policy.OpIs:
		if len(e.Args) == 2 {
			return membership(p, e, t.Args[0], t.Args[1])
		}
	}
	return t
}

// membership writes `in` as a test of the set of an entity and its groups. The
// checker lets only a variable stand on the left, and only its own type follow `is`.
func membership(p *policy.Program, e *policy.Expr, subject, parent *Term) *Term {
	ancestors := &Term{Op: string(policy.OpSet), Args: []*Term{subject}}
	if e.Args[0].IsVariable("resource") {
		for _, group := range p.Tool().Groups {
			ancestors.Args = append(ancestors.Args, termOf(types.NewEntityUID(policy.GroupEntity, types.String(group))))
		}
	}
	test := policy.OpContains
	if e.Args[1].Type.Kind == policy.SetOf {
		test = policy.OpContainsAny
	}
	return &Term{Op: string(test), Args: []*Term{ancestors, parent}}
}

func termOf(value types.Value) *Term {
	t := &Term{Op: string(policy.OpValue)}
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
		t.Value = jsonvalue.Decimal(jsonvalue.Number(v.String())).Shift(policy.DecimalPlaces).IntPart()
	case types.Datetime:
		t.Value = v.Milliseconds()
	case types.Duration:
		t.Value = v.ToMilliseconds()
	case types.Set:
		t.Op = string(policy.OpSet)
		byText := map[string]types.Value{} // A set's own order changes from run to run.
		for item := range v.All() {
			byText[string(item.MarshalCedar())] = item
		}
		for _, text := range jsonvalue.Keys(byText) {
			t.Args = append(t.Args, termOf(byText[text]))
		}
	case types.Record:
		t.Op = string(policy.OpRecord)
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
