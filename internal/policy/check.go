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
type guards []*Expr

// cover reports whether a guard protects an access or a getTag, or repeats a `has`.
func (g guards) cover(e *Expr) bool {
	return slices.ContainsFunc(g, func(guard *Expr) bool {
		return guard.Name == e.Name && slices.EqualFunc(guard.Args, e.Args, (*Expr).equal)
	})
}

// guardsOf returns the guards that hold when a `has` on a record is true.
func guardsOf(has *Expr, record *Type) guards {
	proved := guards{has}
	for _, name := range record.Attributes[has.Name].Implies {
		proved = append(proved, &Expr{Op: OpHas, Name: name, Args: has.Args})
	}
	return proved
}

func (g guards) and(more guards) guards {
	if len(more) == 0 {
		return g
	}
	return slices.Concat(g, more)
}

func (g guards) or(other guards) guards {
	return slices.DeleteFunc(slices.Clone(g), func(e *Expr) bool { return !other.cover(e) })
}

// check returns e specialised, and the guards that hold when it is true.
func (c *checker) check(e *Expr, held guards) (*Expr, guards) {
	switch e.Op {
	case OpValue:
		return constant(e, e.Value, typeOfLiteral(e.Value)), nil
	case OpVariable:
		return c.variable(e), nil
	case OpAnd:
		return c.and(e, held)
	case OpOr:
		return c.or(e, held)
	case OpIf:
		return c.choice(e, held)
	case OpNot:
		arg, _ := c.test(e.Args[0], held)
		out := rebuild(e, booleanType, arg)
		out.Truth = -arg.Truth
		return c.fold(out), nil
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i], _ = c.check(arg, held)
	}
	switch e.Op {
	case OpAccess:
		return c.access(e, args[0], held), nil
	case OpHas:
		return c.has(e, args[0], held), guardsOf(e, args[0].Type)
	case OpHasTag:
		return c.tag(e, args, held), guards{e}
	case OpGetTag:
		return c.tag(e, args, held), nil
	}
	out := rebuild(e, c.operator(e, args), args...)
	out.fallible = out.fallible || overflows(e)
	return c.fold(out), nil
}

// test checks an expression that must be a boolean.
func (c *checker) test(e *Expr, held guards) (*Expr, guards) {
	out, gained := c.check(e, held)
	if !out.is(Boolean) {
		c.mismatch(e, out, booleanType, "compare it with a value, to get true or false")
		return invalid(e), nil
	}
	return out, gained
}

func (c *checker) and(e *Expr, held guards) (*Expr, guards) {
	left, first := c.test(e.Args[0], held)
	if left.Truth == Never {
		c.skip(left, e.Args[1])
		return left, nil
	}
	right, second := c.test(e.Args[1], held.and(first))
	return connect(e, left, right, Never), first.and(second)
}

func (c *checker) or(e *Expr, held guards) (*Expr, guards) {
	left, first := c.test(e.Args[0], held)
	if left.Truth == Always {
		c.skip(left, e.Args[1])
		return left, first
	}
	right, second := c.test(e.Args[1], held)
	return connect(e, left, right, Always), either(left, first, right, second)
}

// either returns the guards that hold when one of two expressions is true.
func either(left *Expr, first guards, right *Expr, second guards) guards {
	switch {
	case left.Truth == Never:
		return second
	case right.Truth == Never:
		return first
	}
	return first.or(second)
}

// connect joins the operands of && or ||. decisive is the operand value that settles the result: Never for &&, and
// Always for ||. The caller has handled a left operand that is known to be decisive.
func connect(e, left, right *Expr, decisive Truth) *Expr {
	switch {
	case left.Op == OpValue:
		return right
	case right.Op == OpValue && right.Truth != decisive:
		return left
	case right.Op == OpValue && !left.fallible:
		return right
	}
	out := rebuild(e, booleanType, left, right)
	if right.Truth == decisive || right.Truth == left.Truth {
		out.Truth = right.Truth
	}
	return out
}

func (c *checker) choice(e *Expr, held guards) (*Expr, guards) {
	test, tested := c.test(e.Args[0], held)
	if test.Truth != Maybe {
		live, dead := e.Args[1], e.Args[2]
		if test.Truth == Never {
			live, dead, tested = dead, live, nil
		}
		c.skip(test, dead)
		out, gained := c.check(live, held.and(tested))
		if test.Op != OpValue {
			// The test still runs, as it may fail. Any value will do for the dead branch.
			branch, filler := out, constant(dead, out.Type.zero(), out.Type)
			if out = rebuild(e, branch.Type, test, branch, filler); test.Truth == Never {
				out = rebuild(e, branch.Type, test, filler, branch)
			}
			out.Truth = branch.Truth
		}
		return out, tested.and(gained)
	}
	yes, first := c.check(e.Args[1], held.and(tested))
	no, second := c.check(e.Args[2], held)
	typ := common(yes.Type, no.Type)
	if typ == nil {
		c.differ(e, e.Args[1], e.Args[2], yes.Type, no.Type)
		return invalid(e), nil
	}
	out := rebuild(e, typ, test, yes, no)
	if yes.Truth == no.Truth {
		out.Truth = yes.Truth
	}
	return out, either(yes, tested.and(first), no, second)
}

func (c *checker) variable(e *Expr) *Expr {
	switch e.Name {
	case "principal":
		return rebuild(e, entityTypes[AgentEntity])
	case "action":
		return rebuild(e, entityTypes[actionEntity])
	case "resource":
		return rebuild(e, entityTypes[ToolEntity])
	case "context":
		return rebuild(e, c.tool.contextType())
	}
	c.fail(e, ruleSyntax, fmt.Sprintf("Dogwood does not support this expression (%s)", e.Name), "write it another way")
	return invalid(e)
}

// fold evaluates an expression whose operands are known, unless that fails: then
// the error is left for the calls that reach it.
func (c *checker) fold(e *Expr) *Expr {
	if e.Type.Kind == unknown {
		return e
	}
	for _, arg := range e.Args {
		// A test of an entity variable can be folded, but the entity must not be copied into the rule, because one
		// rule serves many agents and tools.
		tested := arg.Op == OpVariable && arg.Type.Kind == entity && e.Type.Kind == Boolean
		if arg.Type.Kind == unknown || arg.Op != OpValue && !tested {
			return e
		}
	}
	if value, ok := evaluate(e, c.known); ok {
		return constant(e, value, e.Type)
	}
	return e
}

var constantEnv = eval.Env{Entities: types.EntityMap{}}

func evaluate(e *Expr, env eval.Env) (types.Value, bool) {
	value, err := eval.Eval(e.node().AsIsNode(), env)
	return value, err == nil
}

// rebuild copies a node with a type and specialised arguments.
func rebuild(e *Expr, typ *Type, args ...*Expr) *Expr {
	out := *e
	out.Type, out.Args = typ, args
	out.fallible = slices.ContainsFunc(args, func(arg *Expr) bool { return arg.fallible })
	return &out
}

// constant is a value that stands where e did.
func constant(e *Expr, value types.Value, typ *Type) *Expr {
	out := &Expr{Op: OpValue, Value: value, Type: typ, Span: e.Span, Mark: e.Mark}
	if holds, ok := value.(types.Boolean); ok {
		out.Truth = truthOf(bool(holds))
	}
	return out
}

// invalid stands for an expression that was reported, and causes no more reports.
func invalid(e *Expr) *Expr {
	return &Expr{Op: OpSet, Type: unknownType, fallible: true, Span: e.Span, Mark: e.Mark}
}

// is reports whether a specialised expression can be used as a value of a kind.
func (e *Expr) is(kind Kind) bool { return e.Type.Kind == kind || e.Type.Kind == unknown }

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
