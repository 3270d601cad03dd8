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

// DecimalMethods are what decimals have in place of the ordering operators.
var DecimalMethods = map[Op]string{
	OpLess: "lessThan", OpLessOrEqual: "lessThanOrEqual", OpGreater: "greaterThan", OpGreaterOrEqual: "greaterThanOrEqual",
}

// overflows reports whether an operator can fail on operands of the right types.
func overflows(e *Expr) bool {
	switch e.Op {
	case OpAdd, OpSubtract, OpMultiply, OpNegate:
		return true
	case OpCall:
		return e.Name == "offset" || e.Name == "durationSince" || e.Name == "toDate"
	}
	return false
}

// operator returns the type of an expression that always evaluates all of its
// operands; args are those, specialised. The type is unknown after an error.
func (c *checker) operator(e *Expr, args []*Expr) *Type {
	before := len(c.faults)
	result := booleanType
	switch e.Op {
	case OpSet:
		result = c.set(e, args)
	case OpRecord:
		fields := make(map[string]*Type, len(args))
		for i, key := range e.Keys {
			fields[key] = args[i].Type
		}
		result = recordOf(fields)
	case OpCall:
		result = c.call(e, args)
	case OpAdd, OpSubtract, OpMultiply, OpNegate:
		result = longType
		c.operands(e, args, longType, "Cedar has arithmetic only for whole numbers: "+deriveFix)
	case OpLike:
		c.operands(e, args, stringType, "use == for a single value, or .contains(x) for a set")
	case OpEqual, OpNotEqual:
		if common(args[0].Type, args[1].Type) == nil {
			c.differ(e, e.Args[0], e.Args[1], args[0].Type, args[1].Type)
		}
	case OpLess, OpLessOrEqual, OpGreater, OpGreaterOrEqual:
		c.order(e, args[0].Type, args[1].Type)
	case OpIn, OpIs:
		c.hierarchy(e, args)
	default:
		c.setMethod(e, args)
	}
	if len(c.faults) > before {
		return unknownType
	}
	return result
}

func (c *checker) operands(e *Expr, args []*Expr, want *Type, fix string) {
	for i, arg := range args {
		if !arg.is(want.Kind) {
			c.mismatch(e.Args[i], arg, want, fix)
			return
		}
	}
}

func (c *checker) set(e *Expr, args []*Expr) *Type {
	if len(args) == 0 {
		c.fail(e, ruleType, "an empty set has no type", "test for one with .isEmpty()")
	}
	element := unknownType
	for i, arg := range args {
		next := common(element, arg.Type)
		if next == nil {
			c.fail(e.Args[i], ruleType, c.describe(e.Args[i], arg.Type)+", unlike the rest of the set",
				"keep one type in a set, and join tests of different types with ||")
			break
		}
		element = next
	}
	return &Type{Kind: SetOf, Element: element}
}

func (c *checker) call(e *Expr, args []*Expr) *Type {
	if made, ok := constructors[e.Name]; ok {
		return made.result // checkNames has seen its argument.
	}
	signature := methods[e.Name]
	if len(args) != len(signature)-1 {
		takes, fix := "no argument", "write ."+e.Name+"()"
		if len(signature) == 3 {
			takes, fix = "one argument", "pass it "+signature[1].describe()
		}
		c.fail(e, ruleType, e.Name+" takes "+takes, fix)
		return unknownType
	}
	for i, arg := range args {
		if arg.is(signature[i].Kind) {
			continue
		}
		fix := c.convertFix(e.Args[i], signature[i])
		for operator, method := range DecimalMethods {
			if i == 0 && method == e.Name && arg.Type.Kind != String {
				bound := c.policy.Show(e.Args[1])
				if number, ok := args[1].Value.(types.Decimal); ok {
					if bound, ok = strings.CutSuffix(number.String(), ".0"); !ok {
						bound = "a whole number"
					}
				}
				fix = fmt.Sprintf("write %s %s %s", c.policy.Show(e.Args[0]), operator, bound)
			}
		}
		c.mismatch(e.Args[i], arg, signature[i], fix)
		break
	}
	return signature[len(args)]
}

func (c *checker) order(e *Expr, left, right *Type) {
	a, b := e.Args[0], e.Args[1]
	switch {
	case left.Kind == unknown || right.Kind == unknown:
	case left.Kind == Decimal && (right.Kind == Decimal || decimalMeant(b.Value) != ""),
		right.Kind == Decimal && decimalMeant(a.Value) != "":
		operator := e.Op
		if a.Op == OpValue {
			a, b = b, a
			operator = Op(strings.NewReplacer("<", ">", ">", "<").Replace(string(operator)))
		}
		bound := c.policy.Show(b)
		if b.Op == OpValue {
			bound = decimalMeant(b.Value)
		}
		c.fail(e, ruleType, fmt.Sprintf("%s, and %s does not compare decimals", c.describe(a, decimalType), e.Op),
			fmt.Sprintf("write %s.%s(%s)", c.policy.Show(a), DecimalMethods[operator], bound))
	case left.Kind != right.Kind:
		c.differ(e, a, b, left, right)
	case left.Kind != Long && left.Kind != datetime && left.Kind != duration:
		c.fail(e, ruleType, c.describe(a, left)+", which has no order", "compare them in the contract's rules, or "+deriveFix)
	}
}

// hierarchy checks `in` and `is`. A test that no request could pass is an error,
// because a forbid with one would silently do nothing.
func (c *checker) hierarchy(e *Expr, args []*Expr) {
	subject, shown := args[0], c.policy.Show(e.Args[0])
	switch {
	case subject.Type.Kind == unknown:
		return
	case subject.Type.Kind != entity && e.Op == OpIn:
		fix := fmt.Sprintf("write %s.contains(%s)", c.policy.Show(e.Args[1]), shown)
		switch {
		case subject.Type.Kind == SetOf:
			fix = fmt.Sprintf("write %s.containsAny(%s)", shown, c.policy.Show(e.Args[1]))
		case args[1].Type.Kind == String:
			fix = likeFix(c.policy.Show(e.Args[1]), subject)
		}
		c.fail(e, ruleType, "in is for entities, and "+c.describe(e.Args[0], subject.Type), fix)
		return
	case subject.Op != OpVariable || subject.Type.Kind != entity:
		c.fail(e, ruleType, fmt.Sprintf("%s cannot be tested with %s", shown, e.Op), "test principal, action or resource")
		return
	case e.Op == OpIs && entityTypes[e.Name] != nil && e.Name != subject.Type.entity:
		c.fail(e, ruleType, shown+" is always "+subject.Type.describe(), fmt.Sprintf("write %s is %s", shown, subject.Type.entity))
		return
	case len(args) == 1:
		return
	}
	parent := args[1].Type
	if parent.Kind == SetOf {
		parent = parent.Element
	}
	if common(parent, subject.Type) == nil && (subject.Name != "resource" || parent.entity != GroupEntity) {
		c.fail(e, ruleType, fmt.Sprintf("%s is never in %s", shown, args[1].Type.describe()), entityFix(subject.Name))
	}
}

func (c *checker) setMethod(e *Expr, args []*Expr) {
	subject := args[0]
	switch {
	case subject.Type.Kind == unknown:
	case subject.Type.Kind != SetOf:
		shown := c.policy.Show(e.Args[0])
		fix := "compare it with ==, or write [a, b].contains(" + shown + ")"
		if subject.Type.Kind == String && e.Op == OpContains {
			fix = likeFix(shown, args[1])
		} else if subject.Type.Kind == String && e.Op == OpIsEmpty {
			fix = "write " + shown + ` == ""`
		}
		c.fail(e, ruleType, fmt.Sprintf("%s is for sets, and %s", e.Op, c.describe(e.Args[0], subject.Type)), fix)
	case e.Op == OpIsEmpty:
	case e.Op == OpContains && common(subject.Type.Element, args[1].Type) != nil:
	case e.Op != OpContains && common(subject.Type, args[1].Type) != nil:
	case e.Op == OpContains && args[1].Type.Kind == SetOf:
		c.mismatch(e.Args[1], args[1], subject.Type.Element, "write containsAny or containsAll")
	case e.Op == OpContains:
		c.mismatch(e.Args[1], args[1], subject.Type.Element, c.convertFix(e.Args[1], subject.Type.Element))
	case args[1].Type.Kind != SetOf:
		c.mismatch(e.Args[1], args[1], subject.Type, "write contains for a single value")
	default:
		c.differ(e, e.Args[0], e.Args[1], subject.Type, args[1].Type)
	}
}

// likeFix shows how to look for a piece of text in a string.
func likeFix(subject string, piece *Expr) string {
	text, ok := piece.Value.(types.String)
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
