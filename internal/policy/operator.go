package policy

import (
	"fmt"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// constructors are Cedar's extension functions. Each takes one literal string.
var constructors = map[string]struct {
	result        *Type
	example, form string
}{
	"decimal":  {decimalType, "19.90", "digits, a point, and one to four more digits"},
	"datetime": {datetimeType, "2026-01-31T09:00:00Z", "a date alone, or with a time and then Z or an offset such as +0800"},
	"duration": {durationType, "1d2h30m", "whole numbers of d, h, m, s and ms, in that order"},
	"ip":       {ipType, "10.0.0.0/8", "an IPv4 or IPv6 address, or a range"},
}

// methods gives the types of each extension method's subject, argument if any, and result.
var methods = map[string][]*Type{
	"lessThan":           {decimalType, decimalType, booleanType},
	"lessThanOrEqual":    {decimalType, decimalType, booleanType},
	"greaterThan":        {decimalType, decimalType, booleanType},
	"greaterThanOrEqual": {decimalType, decimalType, booleanType},
	"isIpv4":             {ipType, booleanType},
	"isIpv6":             {ipType, booleanType},
	"isLoopback":         {ipType, booleanType},
	"isMulticast":        {ipType, booleanType},
	"isInRange":          {ipType, ipType, booleanType},
	"toDate":             {datetimeType, datetimeType},
	"toTime":             {datetimeType, durationType},
	"offset":             {datetimeType, durationType, datetimeType},
	"durationSince":      {datetimeType, datetimeType, durationType},
	"toDays":             {durationType, longType},
	"toHours":            {durationType, longType},
	"toMinutes":          {durationType, longType},
	"toSeconds":          {durationType, longType},
	"toMilliseconds":     {durationType, longType},
}

// decimalMethods are what decimals have in place of the ordering operators.
var decimalMethods = map[op]string{
	opLess: "lessThan", opLessOrEqual: "lessThanOrEqual", opGreater: "greaterThan", opGreaterOrEqual: "greaterThanOrEqual",
}

// overflows reports whether an operator can fail on operands of the right types.
func overflows(e *expr) bool {
	switch e.op {
	case opAdd, opSubtract, opMultiply, opNegate:
		return true
	case opCall:
		return e.name == "offset" || e.name == "durationSince" || e.name == "toDate"
	}
	return false
}

// operator returns the type of an expression that always evaluates all of its
// operands; args are those, specialised. The type is unknown after an error.
func (c *checker) operator(e *expr, args []*expr) *Type {
	before := len(c.faults)
	result := booleanType
	switch e.op {
	case opSet:
		result = c.set(e, args)
	case opRecord:
		fields := make(map[string]*Type, len(args))
		for i, key := range e.keys {
			fields[key] = args[i].typ
		}
		result = recordOf(fields)
	case opCall:
		result = c.call(e, args)
	case opAdd, opSubtract, opMultiply, opNegate:
		result = longType
		c.operands(e, args, longType, "Cedar has arithmetic only for whole numbers: "+deriveFix)
	case opLike:
		c.operands(e, args, stringType, "use == for a single value, or .contains(x) for a set")
	case opEqual, opNotEqual:
		if common(args[0].typ, args[1].typ) == nil {
			c.differ(e, e.args[0], e.args[1], args[0].typ, args[1].typ)
		}
	case opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		c.order(e, args[0].typ, args[1].typ)
	case opIn, opIs:
		c.hierarchy(e, args)
	default:
		c.setMethod(e, args)
	}
	if len(c.faults) > before {
		return unknownType
	}
	return result
}

func (c *checker) operands(e *expr, args []*expr, want *Type, fix string) {
	for i, arg := range args {
		if !arg.is(want.Kind) {
			c.mismatch(e.args[i], arg, want, fix)
			return
		}
	}
}

func (c *checker) set(e *expr, args []*expr) *Type {
	if len(args) == 0 {
		c.fail(e, ruleType, "an empty set has no type", "test for one with .isEmpty()")
	}
	element := unknownType
	for i, arg := range args {
		next := common(element, arg.typ)
		if next == nil {
			c.fail(e.args[i], ruleType, c.describe(e.args[i], arg.typ)+", unlike the rest of the set",
				"keep one type in a set, and join tests of different types with ||")
			break
		}
		element = next
	}
	return &Type{Kind: SetOf, Element: element}
}

func (c *checker) call(e *expr, args []*expr) *Type {
	if made, ok := constructors[e.name]; ok {
		return made.result // checkNames has seen its argument.
	}
	signature := methods[e.name]
	if len(args) != len(signature)-1 {
		takes, fix := "no argument", "write ."+e.name+"()"
		if len(signature) == 3 {
			takes, fix = "one argument", "pass it "+signature[1].describe()
		}
		c.fail(e, ruleType, e.name+" takes "+takes, fix)
		return unknownType
	}
	for i, arg := range args {
		if arg.is(signature[i].Kind) {
			continue
		}
		fix := c.convertFix(e.args[i], signature[i])
		for operator, method := range decimalMethods {
			if i == 0 && method == e.name && arg.typ.Kind != String {
				bound := c.policy.show(e.args[1])
				if number, ok := args[1].value.(types.Decimal); ok {
					if bound, ok = strings.CutSuffix(number.String(), ".0"); !ok {
						bound = "a whole number"
					}
				}
				fix = fmt.Sprintf("write %s %s %s", c.policy.show(e.args[0]), operator, bound)
			}
		}
		c.mismatch(e.args[i], arg, signature[i], fix)
		break
	}
	return signature[len(args)]
}

func (c *checker) order(e *expr, left, right *Type) {
	a, b := e.args[0], e.args[1]
	switch {
	case left.Kind == unknown || right.Kind == unknown:
	case left.Kind == Decimal && (right.Kind == Decimal || decimalMeant(b.value) != ""),
		right.Kind == Decimal && decimalMeant(a.value) != "":
		operator := e.op
		if a.op == opValue {
			a, b = b, a
			operator = op(strings.NewReplacer("<", ">", ">", "<").Replace(string(operator)))
		}
		bound := c.policy.show(b)
		if b.op == opValue {
			bound = decimalMeant(b.value)
		}
		c.fail(e, ruleType, fmt.Sprintf("%s, and %s does not compare decimals", c.describe(a, decimalType), e.op),
			fmt.Sprintf("write %s.%s(%s)", c.policy.show(a), decimalMethods[operator], bound))
	case left.Kind != right.Kind:
		c.differ(e, a, b, left, right)
	case left.Kind != Long && left.Kind != datetime && left.Kind != duration:
		c.fail(e, ruleType, c.describe(a, left)+", which has no order", "compare them in the contract's rules, or "+deriveFix)
	}
}

// hierarchy checks `in` and `is`. A test that no request could pass is an error,
// because a forbid with one would silently do nothing.
func (c *checker) hierarchy(e *expr, args []*expr) {
	subject, shown := args[0], c.policy.show(e.args[0])
	switch {
	case subject.typ.Kind == unknown:
		return
	case subject.typ.Kind != entity && e.op == opIn:
		fix := fmt.Sprintf("write %s.contains(%s)", c.policy.show(e.args[1]), shown)
		switch {
		case subject.typ.Kind == SetOf:
			fix = fmt.Sprintf("write %s.containsAny(%s)", shown, c.policy.show(e.args[1]))
		case args[1].typ.Kind == String:
			fix = likeFix(c.policy.show(e.args[1]), subject)
		}
		c.fail(e, ruleType, "in is for entities, and "+c.describe(e.args[0], subject.typ), fix)
		return
	case subject.op != opVariable || subject.typ.Kind != entity:
		c.fail(e, ruleType, fmt.Sprintf("%s cannot be tested with %s", shown, e.op), "test principal, action or resource")
		return
	case e.op == opIs && entityTypes[e.name] != nil && e.name != subject.typ.entity:
		c.fail(e, ruleType, shown+" is always "+subject.typ.describe(), fmt.Sprintf("write %s is %s", shown, subject.typ.entity))
		return
	case len(args) == 1:
		return
	}
	parent := args[1].typ
	if parent.Kind == SetOf {
		parent = parent.Element
	}
	if common(parent, subject.typ) == nil && (subject.name != "resource" || parent.entity != groupEntity) {
		c.fail(e, ruleType, fmt.Sprintf("%s is never in %s", shown, args[1].typ.describe()), entityFix(subject.name))
	}
}

func (c *checker) setMethod(e *expr, args []*expr) {
	subject := args[0]
	switch {
	case subject.typ.Kind == unknown:
	case subject.typ.Kind != SetOf:
		shown := c.policy.show(e.args[0])
		fix := "compare it with ==, or write [a, b].contains(" + shown + ")"
		if subject.typ.Kind == String && e.op == opContains {
			fix = likeFix(shown, args[1])
		} else if subject.typ.Kind == String && e.op == opIsEmpty {
			fix = "write " + shown + ` == ""`
		}
		c.fail(e, ruleType, fmt.Sprintf("%s is for sets, and %s", e.op, c.describe(e.args[0], subject.typ)), fix)
	case e.op == opIsEmpty:
	case e.op == opContains && common(subject.typ.Element, args[1].typ) != nil:
	case e.op != opContains && common(subject.typ, args[1].typ) != nil:
	case e.op == opContains && args[1].typ.Kind == SetOf:
		c.mismatch(e.args[1], args[1], subject.typ.Element, "write containsAny or containsAll")
	case e.op == opContains:
		c.mismatch(e.args[1], args[1], subject.typ.Element, c.convertFix(e.args[1], subject.typ.Element))
	case args[1].typ.Kind != SetOf:
		c.mismatch(e.args[1], args[1], subject.typ, "write contains for a single value")
	default:
		c.differ(e, e.args[0], e.args[1], subject.typ, args[1].typ)
	}
}

// likeFix shows how to look for a piece of text in a string.
func likeFix(subject string, piece *expr) string {
	text, ok := piece.value.(types.String)
	if !ok {
		return "like takes only a literal pattern: " + deriveFix
	}
	return fmt.Sprintf("write %s like %s", subject, clip(string(types.NewPattern(types.Wildcard{}, text, types.Wildcard{}).MarshalCedar())))
}

func entityFix(variable string) string {
	switch variable {
	case "principal":
		return `write principal == Agent::"id", or principal in [Agent::"a", Agent::"b"]`
	case "resource":
		return `write resource == Tool::"name", or resource in ToolGroup::"group"`
	}
	return `write action == Action::"invokeTool"`
}

// decimalMeant writes a literal number, quoted or not, as a Cedar decimal, or returns "".
func decimalMeant(value types.Value) string {
	if value == nil {
		return ""
	}
	parsed, _ := jsonvalue.Parse([]byte(value.String()))
	if number, ok := parsed.(jsonvalue.Number); ok {
		if held, ok := toDecimal(number); ok {
			return string(held.MarshalCedar())
		}
	}
	return ""
}
