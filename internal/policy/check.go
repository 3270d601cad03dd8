package policy

import (
	"fmt"
	"slices"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// checker type-checks a policy for one tool and agent by Cedar's strict rules,
// and builds the tree that is left once those two are known. One pass does both
// because a branch that the tool rules out must not be checked against it.
//
// The new tree evaluates as the old one does, errors included: operands keep
// their order, and one that can fail is dropped only if it would never run.
type checker struct {
	*compiler
	tool   *Tool
	policy *Policy
	known  eval.Env // the request's three entities
	faults []fault
}

// guards are the `has` and hasTag tests known to be true.
type guards []*expr

// cover reports whether a guard protects an access or a getTag, or repeats a `has`.
func (g guards) cover(e *expr) bool {
	return slices.ContainsFunc(g, func(guard *expr) bool {
		return guard.name == e.name && slices.EqualFunc(guard.args, e.args, (*expr).equal)
	})
}

func (g guards) and(more guards) guards {
	if len(more) == 0 {
		return g
	}
	return slices.Concat(g, more)
}

func (g guards) or(other guards) guards {
	return slices.DeleteFunc(slices.Clone(g), func(e *expr) bool { return !other.cover(e) })
}

// check returns e specialised, and the guards that hold when it is true.
func (c *checker) check(e *expr, held guards) (*expr, guards) {
	switch e.op {
	case opValue:
		return constant(e, e.value, typeOfLiteral(e.value)), nil
	case opVariable:
		return c.variable(e), nil
	case opAnd:
		return c.and(e, held)
	case opOr:
		return c.or(e, held)
	case opIf:
		return c.choice(e, held)
	case opNot:
		arg, _ := c.test(e.args[0], held)
		out := rebuild(e, booleanType, arg)
		out.truth = -arg.truth
		return c.fold(out), nil
	}
	args := make([]*expr, len(e.args))
	for i, arg := range e.args {
		args[i], _ = c.check(arg, held)
	}
	switch e.op {
	case opAccess:
		return c.access(e, args[0], held), nil
	case opHas:
		return c.has(e, args[0], held), guards{e}
	case opHasTag:
		return c.tag(e, args, held), guards{e}
	case opGetTag:
		return c.tag(e, args, held), nil
	}
	out := rebuild(e, c.operator(e, args), args...)
	out.fallible = out.fallible || overflows(e)
	return c.fold(out), nil
}

// test checks an expression that must be a boolean.
func (c *checker) test(e *expr, held guards) (*expr, guards) {
	out, gained := c.check(e, held)
	if !out.is(Boolean) {
		c.mismatch(e, out, booleanType, "compare it with a value, to get true or false")
		return invalid(e), nil
	}
	return out, gained
}

func (c *checker) and(e *expr, held guards) (*expr, guards) {
	left, first := c.test(e.args[0], held)
	if left.truth == never {
		c.skip(left, e.args[1])
		return left, nil
	}
	right, second := c.test(e.args[1], held.and(first))
	return connect(e, left, right, never), first.and(second)
}

func (c *checker) or(e *expr, held guards) (*expr, guards) {
	left, first := c.test(e.args[0], held)
	if left.truth == always {
		c.skip(left, e.args[1])
		return left, first
	}
	right, second := c.test(e.args[1], held)
	return connect(e, left, right, always), either(left, first, right, second)
}

// either returns the guards that hold when one of two expressions is true.
func either(left *expr, first guards, right *expr, second guards) guards {
	switch {
	case left.truth == never:
		return second
	case right.truth == never:
		return first
	}
	return first.or(second)
}

// connect joins the operands of && or ||, of which decisive is the value that
// settles the result. The left one is not known to have it.
func connect(e, left, right *expr, decisive truth) *expr {
	switch {
	case left.op == opValue:
		return right
	case right.op == opValue && right.truth != decisive:
		return left
	case right.op == opValue && !left.fallible:
		return right
	}
	out := rebuild(e, booleanType, left, right)
	if right.truth == decisive || right.truth == left.truth {
		out.truth = right.truth
	}
	return out
}

func (c *checker) choice(e *expr, held guards) (*expr, guards) {
	test, tested := c.test(e.args[0], held)
	if test.truth != maybe {
		live, dead := e.args[1], e.args[2]
		if test.truth == never {
			live, dead, tested = dead, live, nil
		}
		c.skip(test, dead)
		out, gained := c.check(live, held.and(tested))
		if test.op != opValue {
			// The test still runs, as it may fail. Any value will do for the dead branch.
			branch, filler := out, constant(dead, out.typ.zero(), out.typ)
			if out = rebuild(e, branch.typ, test, branch, filler); test.truth == never {
				out = rebuild(e, branch.typ, test, filler, branch)
			}
			out.truth = branch.truth
		}
		return out, tested.and(gained)
	}
	yes, first := c.check(e.args[1], held.and(tested))
	no, second := c.check(e.args[2], held)
	typ := common(yes.typ, no.typ)
	if typ == nil {
		c.differ(e, e.args[1], e.args[2], yes.typ, no.typ)
		return invalid(e), nil
	}
	out := rebuild(e, typ, test, yes, no)
	if yes.truth == no.truth {
		out.truth = yes.truth
	}
	return out, either(yes, tested.and(first), no, second)
}

func (c *checker) variable(e *expr) *expr {
	switch e.name {
	case "principal":
		return rebuild(e, entityTypes[agentEntity])
	case "action":
		return rebuild(e, entityTypes[actionEntity])
	case "resource":
		return rebuild(e, entityTypes[toolEntity])
	case "context":
		return rebuild(e, c.tool.contextType())
	}
	c.fail(e, ruleSyntax, fmt.Sprintf("Dogwood does not support this expression (%s)", e.name), "write it another way")
	return invalid(e)
}

// fold evaluates an expression whose operands are known, unless that fails: then
// the error is left for the calls that reach it.
func (c *checker) fold(e *expr) *expr {
	if e.typ.Kind == unknown {
		return e
	}
	for _, arg := range e.args {
		// An entity may be tested but not copied, as a rule serves many agents and tools.
		tested := arg.op == opVariable && arg.typ.Kind == entity && e.typ.Kind == Boolean
		if arg.typ.Kind == unknown || arg.op != opValue && !tested {
			return e
		}
	}
	if value, ok := evaluate(e, c.known); ok {
		return constant(e, value, e.typ)
	}
	return e
}

var constantEnv = eval.Env{Entities: types.EntityMap{}}

func evaluate(e *expr, env eval.Env) (types.Value, bool) {
	value, err := eval.Eval(e.node().AsIsNode(), env)
	return value, err == nil
}

// rebuild copies a node with a type and specialised arguments.
func rebuild(e *expr, typ *Type, args ...*expr) *expr {
	out := *e
	out.typ, out.args = typ, args
	out.fallible = slices.ContainsFunc(args, func(arg *expr) bool { return arg.fallible })
	return &out
}

// constant is a value that stands where e did.
func constant(e *expr, value types.Value, typ *Type) *expr {
	out := &expr{op: opValue, value: value, typ: typ, span: e.span, mark: e.mark}
	if holds, ok := value.(types.Boolean); ok {
		out.truth = truthOf(bool(holds))
	}
	return out
}

// invalid stands for an expression that was reported, and causes no more reports.
func invalid(e *expr) *expr {
	return &expr{op: opSet, typ: unknownType, fallible: true, span: e.span, mark: e.mark}
}

// is reports whether a specialised expression can be used as a value of a kind.
func (e *expr) is(kind Kind) bool { return e.typ.Kind == kind || e.typ.Kind == unknown }

func typeOfLiteral(value types.Value) *Type {
	switch v := value.(type) {
	case types.Boolean:
		return booleanType
	case types.Long:
		return longType
	case types.String:
		return stringType
	case types.EntityUID:
		if known := entityTypes[string(v.Type)]; known != nil {
			return known
		}
	}
	return unknownType
}
