package prove

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// SMT-LIB's sorts and truth values. A term is its text.
const (
	boolSort   = "Bool"
	intSort    = "Int"
	stringSort = "String"

	yes = "true"
	no  = "false"
)

// script builds SMT-LIB text. It folds constants, so that a question which
// specialising has settled comes out as true or false and needs no solver.
type script struct {
	text     strings.Builder
	names    map[string]string // of long terms, by their text
	declared int
	alphabet alphabet

	// gap is the first construct that could not be encoded.
	gap string
}

// declare makes a new constant, or with parameters a new function.
func (s *script) declare(sort string, parameters ...string) string {
	s.declared++
	name := fmt.Sprint("v", s.declared)
	fmt.Fprintf(&s.text, "(declare-fun %s (%s) %s)\n", name, strings.Join(parameters, " "), sort)
	return name
}

func (s *script) assert(term string) {
	if term != yes {
		fmt.Fprintf(&s.text, "(assert %s)\n", term)
	}
}

// unencoded stands for a test that has no encoding.
func (s *script) unencoded(construct string) string {
	s.gap = cmp.Or(s.gap, construct)
	return s.declare(boolSort)
}

// apply names a long term, so that the text grows with the policies although
// most terms are used twice: for their value and for whether they fail.
func (s *script) apply(sort, operator string, operands ...string) string {
	const longest = 60
	if len(operands) == 0 {
		return operator
	}
	term := "(" + operator + " " + strings.Join(operands, " ") + ")"
	if len(term) <= longest {
		return term
	}
	if s.names[term] == "" {
		if s.names == nil {
			s.names = map[string]string{}
		}
		s.names[term] = fmt.Sprint("t", len(s.names))
		fmt.Fprintf(&s.text, "(define-fun %s () %s %s)\n", s.names[term], sort, term)
	}
	return s.names[term]
}

func (s *script) test(operator string, operands ...string) string {
	return s.apply(boolSort, operator, operands...)
}

func (s *script) and(terms ...string) string { return s.join("and", yes, no, terms) }
func (s *script) or(terms ...string) string  { return s.join("or", no, yes, terms) }

func (s *script) join(operator, neutral, decisive string, terms []string) string {
	terms = slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return term == neutral })
	switch {
	case len(terms) == 0:
		return neutral
	case slices.Contains(terms, decisive):
		return decisive
	case len(terms) == 1:
		return terms[0]
	}
	return s.test(operator, terms...)
}

func (s *script) implies(condition, then string) string { return s.or(not(condition), then) }

func not(term string) string {
	switch term {
	case yes:
		return no
	case no:
		return yes
	}
	return "(not " + term + ")"
}

func (s *script) ite(sort, condition, then, otherwise string) string {
	switch {
	case condition == yes || then == otherwise:
		return then
	case condition == no:
		return otherwise
	}
	return s.apply(sort, "ite", condition, then, otherwise)
}

// same compares two terms of one sort. A literal has one spelling.
func (s *script) same(a, b string) string {
	switch {
	case a == b:
		return yes
	case isLiteral(a) && isLiteral(b):
		return no
	}
	return s.test("=", a, b)
}

func isLiteral(term string) bool {
	return term == yes || term == no || term[0] == '"' || integerOf(term) != nil
}

// compare applies <, <=, > or >=.
func (s *script) compare(operator, a, b string) string {
	x, y := integerOf(a), integerOf(b)
	if x == nil || y == nil {
		return s.test(operator, a, b)
	}
	return fmt.Sprint(strings.Contains(operator, []string{"<", "=", ">"}[x.Cmp(y)+1]))
}

func (s *script) between(term string, least, most int64) string {
	return s.and(s.compare("<=", integer(least), term), s.compare("<=", term, integer(most)))
}

func integer(n int64) string { return bigInteger(big.NewInt(n)) }

func bigInteger(n *big.Int) string {
	if digits, negative := strings.CutPrefix(n.String(), "-"); negative {
		return "(- " + digits + ")"
	}
	return n.String()
}

// integerOf reads a literal, or returns nil.
func integerOf(term string) *big.Int {
	if digits, negative := strings.CutPrefix(term, "(- "); negative {
		term = "-" + strings.TrimSuffix(digits, ")")
	}
	n, _ := new(big.Int).SetString(term, 10)
	return n
}
