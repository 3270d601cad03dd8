package prove

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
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
	program *policy.Program // whose rules are being encoded
	agent   string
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
	e.program, e.agent = program, agent
	for _, rule := range program.Rules(agent) {
		matched, fails := e.encode(rule.Body)
		matches[rule.Policy.Effect()] = append(matches[rule.Policy.Effect()], matched.term)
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
func (e *encoder) encode(t *policy.Expr) (v *value, fails string) {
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

func (e *encoder) operate(t *policy.Expr, args []*value, failures []string) (v *value, fails string) {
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

// operatorOf spells an operator or a method as Cedar does, but decimals compare with <.
func operatorOf(e *policy.Expr) string {
	if e.Op != policy.OpCall {
		return string(e.Op)
	}
	for operator, method := range policy.DecimalMethods {
		if method == e.Name {
			return string(operator)
		}
	}
	return e.Name
}

const day = int64(24 * time.Hour / time.Millisecond)

var arithmetic = map[string]string{"+": "+", "-": "-", "*": "*", "negate": "-", "offset": "+", "durationSince": "-"}

// partial encodes an operator that can fail, or returns nil for any other.
func (e *encoder) partial(t *policy.Expr, args []*value) (v *value, fails string) {
	switch op := operatorOf(t); op {
	case ".":
		if t.Args[0].IsVariable("principal") {
			return nil, no
		}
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
		if arithmetic[op] == "" {
			return nil, no
		}
		operands := make([]string, len(args))
		for i, arg := range args {
			operands[i] = arg.term
		}
		v = number(e.apply(intSort, arithmetic[op], operands...))
	}
	return v, not(e.inRange(v.term))
}

var units = map[string]time.Duration{
	"toDays": 24 * time.Hour, "toHours": time.Hour, "toMinutes": time.Minute, "toSeconds": time.Second, "toMilliseconds": time.Millisecond,
}

// total encodes an operator that never fails on operands of its types.
func (e *encoder) total(t *policy.Expr, args []*value) *value {
	switch operatorOf(t) {
	case "value":
		return e.constant(t.Value)
	case "variable":
		if t.Name == "context" {
			return e.context
		}
		return e.constant(e.program.Entity(t.Name, e.agent).UID)
	case ".": // of the principal
		if t.Name == "vars" {
			return e.constant(e.program.Vars())
		}
		return e.call.fields[t.Name].get()
	case "set":
		return e.literalSet(args)
	case "record":
		record := &value{fields: map[string]*field{}}
		for i, name := range t.Keys {
			record.fields[name] = &field{present: yes, built: args[i]}
		}
		return record
	case "toTime":
		return number(e.apply(intSort, "mod", args[0].term, integer(day)))
	}
	if unit, ok := units[operatorOf(t)]; ok {
		// Cedar rounds towards zero, and div rounds down.
		length, by := args[0].term, integer(unit.Milliseconds())
		backwards := e.apply(intSort, "-", e.apply(intSort, "div", e.apply(intSort, "-", length), by))
		return number(e.ite(intSort, e.compare("<", length, "0"), backwards, e.apply(intSort, "div", length, by)))
	}
	return boolean(e.predicate(t, args))
}

func (e *encoder) predicate(t *policy.Expr, args []*value) string {
	switch operatorOf(t) {
	case "in", "is": // The checker lets only a variable stand on the left, and only its own type follow `is`.
		subject := e.program.Entity(t.Args[0].Name, e.agent)
		ancestors := []*value{args[0]}
		for group := range subject.Parents.All() {
			ancestors = append(ancestors, e.constant(group))
		}
		if len(args) == 1 {
			return yes
		} else if args[1].set != nil {
			return e.overlap(e.literalSet(ancestors).set, args[1].set)
		}
		return e.literalSet(ancestors).set.has(args[1])
	case "!":
		return not(args[0].term)
	case "==":
		return e.equal(args[0], args[1])
	case "!=":
		return not(e.equal(args[0], args[1]))
	case "<", "<=", ">", ">=":
		return e.compare(operatorOf(t), args[0].term, args[1].term)
	case "has":
		return args[0].fields[t.Name].has()
	case "hasTag":
		return e.call.fields["tags"].get().set.has(args[1])
	case "like":
		return e.like(args[0].term, t.Pattern)
	case "contains":
		return args[0].set.has(args[1])
	case "containsAll":
		return e.every(args[1].set, args[0].set.has)
	case "containsAny":
		return e.overlap(args[0].set, args[1].set)
	case "isEmpty":
		return e.isEmpty(args[0].set)
	}
	return e.unencoded(operatorOf(t))
}

// constant makes a string of an entity, and counts a decimal in ten-thousandths and a time in milliseconds.
func (e *encoder) constant(literal types.Value) *value {
	switch v := literal.(type) {
	case types.Boolean:
		return boolean(truth(bool(v)))
	case types.String:
		return text(e.quote(string(v)))
	case types.EntityUID:
		return text(e.quote(string(v.Type) + "::" + string(v.ID)))
	case types.Long:
		return number(integer(int64(v)))
	case types.Decimal:
		return number(integer(jsonvalue.Decimal(jsonvalue.Number(v.String())).Shift(decimalPlaces).IntPart()))
	case types.Datetime:
		return number(integer(v.Milliseconds()))
	case types.Duration:
		return number(integer(v.ToMilliseconds()))
	case types.Set:
		var items []*value
		// A set's own order changes from run to run.
		for _, item := range slices.SortedFunc(v.All(), func(a, b types.Value) int { return bytes.Compare(a.MarshalCedar(), b.MarshalCedar()) }) {
			items = append(items, e.constant(item))
		}
		return e.literalSet(items)
	case types.Record:
		record := &value{fields: map[string]*field{}}
		for name, item := range v.All() {
			record.fields[string(name)] = &field{present: yes, build: func() *value { return e.constant(item) }}
		}
		return record
	}
	return boolean(e.unencoded("ipaddr"))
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
