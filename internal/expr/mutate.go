package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Mutation is a small change to an expression, of a kind that a person could make by mistake.
type Mutation struct {
	Change string // in words
	Expr   *Expr
}

// operatorSwaps move a boundary, negate a comparison, or exchange && and ||.
var operatorSwaps = map[string][2]string{
	operators.Less: {"<", "<="}, operators.LessEquals: {"<=", "<"},
	operators.Greater: {">", ">="}, operators.GreaterEquals: {">=", ">"},
	operators.Equals: {"==", "!="}, operators.NotEquals: {"!=", "=="},
	operators.LogicalAnd: {"&&", "||"}, operators.LogicalOr: {"||", "&&"},
}

// Mutations returns the changes to an expression that still compile in its role.
func (check *Expr) Mutations(role Role) []Mutation {
	env, err := environments[role&^Condition]()
	if err != nil {
		return nil
	}
	parsed, issues := env.Parse(check.Source)
	if issues.Err() != nil {
		return nil
	}
	var found []Mutation
	add := func(change, changed string) {
		if p := compile(exprKey{source: strings.TrimSpace(changed), sees: role &^ Condition}); len(p.issues) == 0 {
			found = append(found, Mutation{Change: change, Expr: &Expr{program: p, Pos: check.Pos}})
		}
	}
	text, tree := []rune(check.Source), parsed.NativeRep()
	// operatorAt finds an operator in the text. Those that a macro added are not there.
	operatorAt := func(e ast.Expr) (int, [2]string, bool) {
		swap, known := operatorSwaps[e.AsCall().FunctionName()]
		place, _ := tree.SourceInfo().GetOffsetRange(e.ID())
		at := int(place.Start)
		return at, swap, known && at < len(text) && strings.HasPrefix(string(text[at:]), swap[0])
	}
	if role&Condition != 0 {
		add("negate the check", "!("+check.Source+")")
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if at, swap, ok := operatorAt(e); ok {
			add(fmt.Sprintf("change %s to %s", swap[0], swap[1]), string(text[:at])+swap[1]+string(text[at+len(swap[0]):]))
		}
	}))

	// The operands of the outermost chain of && or || are dropped one at a time.
	chain := tree.Expr().AsCall().FunctionName()
	var joints []int
	var split func(ast.Expr)
	split = func(e ast.Expr) {
		if at, _, ok := operatorAt(e); ok && e.AsCall().FunctionName() == chain {
			split(e.AsCall().Args()[0])
			joints = append(joints, at)
			split(e.AsCall().Args()[1])
		}
	}
	if chain == operators.LogicalAnd || chain == operators.LogicalOr {
		split(tree.Expr())
	}
	var operands []string
	start := 0
	for _, end := range append(joints, len(text)) {
		operands, start = append(operands, string(text[start:end])), end+len("&&")
	}
	for i, operand := range operands {
		add("drop "+strings.Join(strings.Fields(operand), " "), strings.Join(slices.Concat(operands[:i], operands[i+1:]), operatorSwaps[chain][0]))
	}
	return found
}
