package prove

import (
	"bytes"
	"slices"
	"time"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// policyStage is what the policy stage decides, as terms.
type policyStage struct {
	fails   string // some policy raises an error
	runs    string // allow or confirm
	unasked string // allow
}

// policies follows policy.Program.Decide: an error in any policy denies the call.
func (c *call) policies(program *policy.Program) policyStage {
	var failures []string
	matches := map[policy.Effect][]string{}
	c.program = program
	for _, rule := range program.Rules(c.agent) {
		matched, fails := c.encode(rule.Body)
		matches[rule.Policy.Effect()] = append(matches[rule.Policy.Effect()], matched.term)
		failures = append(failures, fails)
	}
	fails := c.or(failures...)
	runs := c.and(not(fails), c.or(matches[policy.Allow]...), not(c.or(matches[policy.Deny]...)))
	return policyStage{fails: fails, runs: runs, unasked: c.and(runs, not(c.or(matches[policy.Confirm]...)))}
}

// encode returns an expression's value, and when evaluating it fails. The value
// then means nothing.
func (c *call) encode(t *policy.Expr) (v *value, fails string) {
	args, failures := make([]*value, len(t.Args)), make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i], failures[i] = c.encode(arg)
	}
	if c.gap == "" {
		v, fails = c.operate(t, args, failures)
	}
	if c.gap != "" {
		// Some value is a stand-in, so nothing may be concluded from it.
		return boolean(c.declare(boolSort)), c.declare(boolSort)
	}
	return v, fails
}

func (c *call) operate(t *policy.Expr, args []*value, failures []string) (v *value, fails string) {
	switch t.Op {
	case "&&":
		return boolean(c.and(args[0].term, args[1].term)), c.or(failures[0], c.and(args[0].term, failures[1]))
	case "||":
		return boolean(c.or(args[0].term, args[1].term)), c.or(failures[0], c.and(not(args[0].term), failures[1]))
	case "if":
		return c.choose(args[0].term, args[1], args[2]), c.or(failures[0], c.ite(boolSort, args[0].term, failures[1], failures[2]))
	}
	v, fails = c.partial(t, args)
	if v == nil {
		v, fails = c.total(t, args), no
	}
	return v, c.or(append(failures, fails)...)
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
func (c *call) partial(t *policy.Expr, args []*value) (v *value, fails string) {
	switch op := operatorOf(t); op {
	case ".":
		if t.Args[0].IsVariable("principal") {
			return nil, no
		}
		f := args[0].fields[t.Name]
		if f == nil {
			return boolean(c.unencoded("reading " + t.Name + " from a record that lacks it")), yes
		}
		return f.get(), not(f.has())
	case "getTag":
		return text(c.apply(stringSort, c.tag, args[1].term)), not(c.tags.get().set.has(args[1]))
	case "toDate":
		v = number(c.apply(intSort, "-", args[0].term, c.apply(intSort, "mod", args[0].term, integer(day))))
	default:
		if arithmetic[op] == "" {
			return nil, no
		}
		operands := make([]string, len(args))
		for i, arg := range args {
			operands[i] = arg.term
		}
		v = number(c.apply(intSort, arithmetic[op], operands...))
	}
	return v, not(c.inRange(v.term))
}

var units = map[string]time.Duration{
	"toDays": 24 * time.Hour, "toHours": time.Hour, "toMinutes": time.Minute, "toSeconds": time.Second, "toMilliseconds": time.Millisecond,
}

// total encodes an operator that never fails on operands of its types.
func (c *call) total(t *policy.Expr, args []*value) *value {
	switch operatorOf(t) {
	case "value":
		return c.constant(t.Value)
	case "variable":
		if t.Name == "context" {
			return c.context
		}
		return c.constant(c.program.Entity(t.Name, c.agent).UID)
	case ".": // of the principal
		if t.Name == "vars" {
			return c.constant(c.program.Vars())
		}
		return c.principal[t.Name].get()
	case "set":
		return c.literalSet(args)
	case "record":
		record := &value{fields: map[string]*field{}}
		for i, name := range t.Keys {
			record.fields[name] = &field{present: yes, built: args[i]}
		}
		return record
	case "toTime":
		return number(c.apply(intSort, "mod", args[0].term, integer(day)))
	}
	if unit, ok := units[operatorOf(t)]; ok {
		// Cedar rounds towards zero, and div rounds down.
		length, by := args[0].term, integer(unit.Milliseconds())
		backwards := c.apply(intSort, "-", c.apply(intSort, "div", c.apply(intSort, "-", length), by))
		return number(c.ite(intSort, c.compare("<", length, "0"), backwards, c.apply(intSort, "div", length, by)))
	}
	return boolean(c.predicate(t, args))
}

func (c *call) predicate(t *policy.Expr, args []*value) string {
	switch operatorOf(t) {
	case "in", "is": // The checker lets only a variable stand on the left, and only its own type follow `is`.
		subject := c.program.Entity(t.Args[0].Name, c.agent)
		ancestors := []*value{args[0]}
		for group := range subject.Parents.All() {
			ancestors = append(ancestors, c.constant(group))
		}
		if len(args) == 1 {
			return yes
		} else if args[1].set != nil {
			return c.overlap(c.literalSet(ancestors).set, args[1].set)
		}
		return c.literalSet(ancestors).set.has(args[1])
	case "!":
		return not(args[0].term)
	case "==":
		return c.equal(args[0], args[1])
	case "!=":
		return not(c.equal(args[0], args[1]))
	case "<", "<=", ">", ">=":
		return c.compare(operatorOf(t), args[0].term, args[1].term)
	case "has":
		return args[0].fields[t.Name].has()
	case "hasTag":
		return c.tags.get().set.has(args[1])
	case "like":
		return c.like(args[0].term, t.Pattern)
	case "contains":
		return args[0].set.has(args[1])
	case "containsAll":
		return c.every(args[1].set, args[0].set.has)
	case "containsAny":
		return c.overlap(args[0].set, args[1].set)
	case "isEmpty":
		return c.isEmpty(args[0].set)
	}
	return c.unencoded(operatorOf(t))
}

// constant encodes a literal. An entity becomes a string, a decimal a number of ten-thousandths, and a time
// a number of milliseconds.
func (c *call) constant(literal types.Value) *value {
	switch v := literal.(type) {
	case types.Boolean:
		return boolean(truth(bool(v)))
	case types.String:
		return text(c.quote(string(v)))
	case types.EntityUID:
		return text(c.quote(string(v.Type) + "::" + string(v.ID)))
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
			items = append(items, c.constant(item))
		}
		return c.literalSet(items)
	case types.Record:
		record := &value{fields: map[string]*field{}}
		for name, item := range v.All() {
			record.fields[string(name)] = &field{present: yes, build: func() *value { return c.constant(item) }}
		}
		return record
	}
	return boolean(c.unencoded("ipaddr"))
}
