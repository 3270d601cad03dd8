package analysis

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// OnlyRestricts reports whether a policy's text shows that it is no stricter on a call
// that lacks an optional attribute of the context than on the same call with it.
func OnlyRestricts(p *policy.Policy, attribute string) bool {
	if p.Forbid {
		return onlyMovesToward(p.Body, attribute, policy.Never)
	}
	return onlyMovesToward(p.Body, attribute, policy.Always)
}

// onlyMovesToward reports whether removing the attribute can move a test's result only toward
// way, if it changes it at all.
func onlyMovesToward(e *policy.Expr, attribute string, way policy.Truth) bool {
	switch {
	case !mentions(e, attribute) || truthWithout(e, attribute) == way:
		return true
	case e.Op == policy.OpNot:
		return onlyMovesToward(e.Args[0], attribute, -way)
	case e.Op == policy.OpAnd || e.Op == policy.OpOr:
		return onlyMovesToward(e.Args[0], attribute, way) && onlyMovesToward(e.Args[1], attribute, way)
	}
	return false
}

func mentions(e *policy.Expr, attribute string) bool {
	if (e.Op == policy.OpHas || e.Op == policy.OpAccess) && e.Args[0].IsVariable("context") {
		return e.Name == attribute
	}
	return e.IsVariable("context") || slices.ContainsFunc(e.Args, func(arg *policy.Expr) bool { return mentions(arg, attribute) })
}

// truthWithout is what a test comes to when the attribute is absent.
func truthWithout(e *policy.Expr, attribute string) policy.Truth {
	switch e.Op {
	case policy.OpValue:
		return map[bool]policy.Truth{true: policy.Always, false: policy.Never}[e.Value.Equal(types.True)]
	case policy.OpHas:
		if e.Args[0].IsVariable("context") && e.Name == attribute {
			return policy.Never
		}
	case policy.OpNot:
		return -truthWithout(e.Args[0], attribute)
	case policy.OpAnd:
		return min(truthWithout(e.Args[0], attribute), truthWithout(e.Args[1], attribute))
	case policy.OpOr:
		return max(truthWithout(e.Args[0], attribute), truthWithout(e.Args[1], attribute))
	case policy.OpIf:
		if truthWithout(e.Args[0], attribute) == policy.Never {
			return truthWithout(e.Args[2], attribute)
		}
	}
	return policy.Maybe
}
