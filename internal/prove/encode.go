package prove

import (
	"math/big"
	"strconv"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var (
	stringType  = &policy.Type{Kind: policy.String}
	longType    = &policy.Type{Kind: policy.Long}
	stringsType = &policy.Type{Kind: policy.SetOf, Element: stringType}
	userType    = &policy.Type{Kind: policy.Record, Attributes: map[string]policy.Attribute{
		"id": {Type: stringType}, "tenant": {Type: stringType}, "roles": {Type: stringsType},
	}}
	// callType is all that can differ between two calls of a tool by one agent, but the context.
	callType = &policy.Type{Kind: policy.Record, Attributes: map[string]policy.Attribute{
		"user": {Type: userType}, "called": {Type: stringsType}, "now": {Type: longType}, "tags": {Type: stringsType},
	}}
)

// encoder writes one question about all the calls of one tool.
type encoder struct {
	script
	tool    *workspace.Tool
	call    *value // of callType
	context *value
	tag     string // the function from a tag's name to its value

	universes  map[string]*universe
	universals []universal
	freeSets   []*set
	fieldCount int
	setDepth   int // how many comparisons of sets are open

	// preferences make an example more like a real call. No proof rests on them.
	preferences []string
}

// newEncoder takes what is certain of the arguments from a shape, which may be nil.
func newEncoder(tool *workspace.Tool, shape *schema.Shape) *encoder {
	e := &encoder{tool: tool, universes: map[string]*universe{}}
	e.call, e.context = e.free(callType, nil, yes), e.free(tool.Cedar.Context, shape, yes)
	e.tag = e.declare(stringSort, stringSort)
	return e
}

// outcome is what the policy stage decides, as terms.
type outcome struct {
	fails   string // some policy raises an error
	runs    string // allow or confirm
	unasked string // allow
}

// decide follows policy.Program.Decide: an error in any policy denies the call.
func (e *encoder) decide(program *policy.Program, agent string) outcome {
	var failures []string
	matches := map[policy.Effect][]string{}
	for _, residual := range analysis.Residuals(program, agent) {
		matched, fails := e.encode(residual.Body)
		matches[residual.Effect] = append(matches[residual.Effect], matched.term)
		failures = append(failures, fails)
	}
	fails := e.or(failures...)
	runs := e.and(not(fails), e.or(matches[policy.Allow]...), not(e.or(matches[policy.Deny]...)))
	return outcome{fails: fails, runs: runs, unasked: e.and(runs, not(e.or(matches[policy.Confirm]...)))}
}

// hasRole is the role stage.
func (e *encoder) hasRole() string {
	if len(e.tool.AllowedRoles) == 0 {
		return yes
	}
	return e.overlap(e.call.fields["user"].get().fields["roles"].get().set, e.texts(e.tool.AllowedRoles))
}

func (e *encoder) texts(texts []string) *set {
	items := make([]*value, len(texts))
	for i, item := range texts {
		items[i] = text(e.quote(item))
	}
	return e.literalSet(items).set
}

func truth(holds bool) string { return strconv.FormatBool(holds) }

// encode returns an expression's value, and when evaluating it fails. The value
// then means nothing.
func (e *encoder) encode(t *analysis.Term) (v *value, fails string) {
	args, failures := make([]*value, len(t.Args)), make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i], failures[i] = e.encode(arg)
	}
	if e.gap == "" {
		v, fails = e.operate(t, args, failures)
	}
	if e.gap != "" {
		// Some value is a stand-in, so nothing may be concluded from it.
		return boolean(e.declare(boolSort)), e.declare(boolSort)
	}
	return v, fails
}

func (e *encoder) operate(t *analysis.Term, args []*value, failures []string) (v *value, fails string) {
	switch t.Op {
	case "&&":
		return boolean(e.and(args[0].term, args[1].term)), e.or(failures[0], e.and(args[0].term, failures[1]))
	case "||":
		return boolean(e.or(args[0].term, args[1].term)), e.or(failures[0], e.and(not(args[0].term), failures[1]))
	case "if":
		return e.choose(args[0].term, args[1], args[2]), e.or(failures[0], e.ite(boolSort, args[0].term, failures[1], failures[2]))
	}
	v, fails = e.partial(t, args)
	if v == nil {
		v, fails = e.total(t, args), no
	}
	return v, e.or(append(failures, fails)...)
}

const day = int64(24 * time.Hour / time.Millisecond)

var arithmetic = map[string]string{"+": "+", "-": "-", "*": "*", "negate": "-", "offset": "+", "durationSince": "-"}

// partial encodes an operator that can fail, or returns nil for any other.
func (e *encoder) partial(t *analysis.Term, args []*value) (v *value, fails string) {
	switch t.Op {
	case ".":
		f := args[0].fields[t.Name]
		if f == nil {
			return boolean(e.unencoded("reading " + t.Name + " from a record that lacks it")), yes
		}
		return f.get(), not(f.has())
	case "getTag":
		return text(e.apply(stringSort, e.tag, args[1].term)), not(e.call.fields["tags"].get().set.has(args[1]))
	case "toDate":
		v = number(e.apply(intSort, "-", args[0].term, e.apply(intSort, "mod", args[0].term, integer(day))))
	default:
		if arithmetic[t.Op] == "" {
			return nil, no
		}
		operands := make([]string, len(args))
		for i, arg := range args {
			operands[i] = arg.term
		}
		v = number(e.apply(intSort, arithmetic[t.Op], operands...))
	}
	return v, not(e.inRange(v.term))
}

var units = map[string]time.Duration{
	"toDays": 24 * time.Hour, "toHours": time.Hour, "toMinutes": time.Minute, "toSeconds": time.Second, "toMilliseconds": time.Millisecond,
}

// total encodes an operator that never fails on operands of its types.
func (e *encoder) total(t *analysis.Term, args []*value) *value {
	switch t.Op {
	case "value":
		return e.constant(t.Value)
	case "variable":
		if t.Name == "context" {
			return e.context
		}
		return e.call.fields[t.Name].get()
	case "set":
		return e.literalSet(args)
	case "record":
		record := &value{fields: map[string]*field{}}
		for i, name := range t.Texts {
			record.fields[name] = &field{present: yes, built: args[i]}
		}
		return record
	case "toTime":
		return number(e.apply(intSort, "mod", args[0].term, integer(day)))
	}
	if unit, ok := units[t.Op]; ok {
		// Cedar rounds towards zero, and div rounds down.
		length, by := args[0].term, integer(unit.Milliseconds())
		backwards := e.apply(intSort, "-", e.apply(intSort, "div", e.apply(intSort, "-", length), by))
		return number(e.ite(intSort, e.compare("<", length, "0"), backwards, e.apply(intSort, "div", length, by)))
	}
	return boolean(e.predicate(t, args))
}

func (e *encoder) predicate(t *analysis.Term, args []*value) string {
	switch t.Op {
	case "!":
		return not(args[0].term)
	case "==":
		return e.equal(args[0], args[1])
	case "!=":
		return not(e.equal(args[0], args[1]))
	case "<", "<=", ">", ">=":
		return e.compare(t.Op, args[0].term, args[1].term)
	case "has":
		return args[0].fields[t.Name].has()
	case "hasTag":
		return e.call.fields["tags"].get().set.has(args[1])
	case "like":
		return e.like(args[0].term, t.Texts)
	case "contains":
		return args[0].set.has(args[1])
	case "containsAll":
		return e.every(args[1].set, args[0].set.has)
	case "containsAny":
		return e.overlap(args[0].set, args[1].set)
	case "isEmpty":
		return e.isEmpty(args[0].set)
	}
	return e.unencoded(t.Op)
}

func (e *encoder) constant(literal any) *value {
	switch literal := literal.(type) {
	case bool:
		return boolean(truth(literal))
	case int64:
		return number(integer(literal))
	case string:
		return text(e.quote(literal))
	}
	return boolean(e.unencoded("a literal"))
}

// finish adds what is known of the values that the question turned out to read.
func (e *encoder) finish(toolNames []string) {
	if f := e.context.fields[contract.QueryTypeName]; e.tool.SQL != nil && f.built != nil {
		e.assert(e.texts([]string{"read_only", "write"}).has(f.built))
	}
	if now := e.call.fields["now"].built; now != nil {
		for _, years := range [][2]int{{1970, 9999}, {2026, 2100}} {
			start := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() }
			e.preferences = append(e.preferences, e.between(now.term, start(years[0]), start(years[1])))
		}
	}
	if called := e.call.fields["called"].built; called != nil {
		e.preferences = append(e.preferences, e.every(called.set, e.texts(toolNames).has))
	}
	if totals := e.context.fields[contract.TotalsName].built; totals != nil {
		for _, total := range e.tool.Totals {
			e.preferReachable(total, totals.fields[total.Name])
		}
	}
	e.closeSets()
}

// preferReachable asks for a total that is at least what the call itself adds.
func (e *encoder) preferReachable(total *contract.Total, sum *field) {
	if sum == nil || sum.built == nil {
		return
	}
	attributes := e.tool.Cedar.Context.Attributes
	kind := attributes[contract.TotalsName].Type.Attributes[total.Name].Type.Kind
	one := bigInteger(scaled(big.NewRat(1, 1), kind).Num())
	e.preferences = append(e.preferences, e.compare(">=", sum.built.term, "0"), e.compare(">=", sum.built.term, one))
	if path := total.Add.Argument(); len(path) == 1 {
		if f := e.context.fields[path[0]]; f != nil && f.built != nil && attributes[path[0]].Type.Kind == kind {
			e.preferences = append(e.preferences, e.and(e.compare(">=", f.built.term, "0"), e.compare(">=", sum.built.term, f.built.term)))
		}
	}
}
