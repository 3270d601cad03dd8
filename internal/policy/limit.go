package policy

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

const maxOperators = 10_000

// limits measures a policy's size and depth token by token, before it is parsed. cedar-go's parser, folder and
// evaluator all recurse without a bound, and a stack overflow cannot be caught.
type limits struct {
	passed string // the message for the limit that was passed, if any

	conditions int
	operators  int   // in the current condition
	operands   []int // for each open bracket, the operators counted before its current operand
	hasCost    int   // what one more step of a `has` path adds; 0 outside one
	onVariable bool  // the last token was a variable, and not an attribute named like one
}

func (l *limits) count(previous, t token) {
	if !t.isName() && t.text != "." {
		l.hasCost = 0
	}
	switch t.text {
	case "(", "[", "{":
		if t.text == "{" && len(l.operands) == 0 {
			l.conditions++
			l.operators = 0
		}
		if t.text == "[" && (previous.isName() || previous.text == "]" || previous.text == ")") {
			l.access()
		}
		l.operands = append(l.operands, l.operators)
	case ")", "]", "}":
		l.operands = l.operands[:max(len(l.operands)-1, 0)]
	case ".":
		l.access()
	case "has":
		l.operators++
		if len(l.operands) > 0 {
			l.hasCost = l.operators - l.operands[len(l.operands)-1]
		}
	case "&&", "||", "if":
		l.operators++
		l.startOperand()
	case ",", "then", "else":
		l.startOperand()
	case "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "!", "in", "is", "like":
		l.operators++
	}
	l.onVariable = previous.text != "." && slices.Contains(variables, t.text)
	switch {
	case len(l.operands)-1 > jsonvalue.MaxDepth: // The condition's own braces are not a level.
		l.passed = jsonvalue.ErrTooDeep.Error()
	case l.operators > maxOperators:
		l.passed = "the expression is past the limit of 10,000 operators"
	case l.conditions > maxOperators:
		l.passed = "the policy is past the limit of 10,000 conditions"
	}
}

// access counts an attribute or a method. One directly on a variable is free,
// as it cannot be chained.
func (l *limits) access() {
	switch {
	case l.hasCost > 0:
		// `x has a.b` means `x has a && x.a has b`: each step repeats all before it.
		l.hasCost++
		l.operators += l.hasCost
	case !l.onVariable:
		l.operators++
	}
}

func (l *limits) startOperand() {
	if len(l.operands) > 0 {
		l.operands[len(l.operands)-1] = l.operators
	}
}
