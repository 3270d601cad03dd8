package prove

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// SMT-LIB's sorts and truth values. A term is its text.
const (
	boolSort   = "Bool"
	intSort    = "Int"
	realSort   = "Real"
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

	// matches holds, for each string that is watched, the tests of it against a literal or a pattern.
	matches map[string][]match

	finished bool // the script has been sent, so a term can no longer be given a name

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
	if len(term) <= longest || s.finished && s.names[term] == "" {
		return term
	}
	if s.names[term] == "" {
		if s.names == nil {
			s.names = map[string]string{}
		}
		s.names[term] = fmt.Sprint("t", len(s.names))
		// z3 takes far longer over define-fun, which it writes out wherever the name is used.
		fmt.Fprintf(&s.text, "(declare-fun %s () %s)\n(assert (= %[1]s %[3]s))\n", s.names[term], sort, term)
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
	case otherwise == no:
		return s.and(condition, then)
	case then == no:
		return s.and(not(condition), otherwise)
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
	term := s.test("=", a, b)
	for _, sides := range [][2]string{{a, b}, {b, a}} {
		if sides[1][0] == '"' {
			s.noteMatch(sides[0], term, sides[1])
		}
	}
	return term
}

// match is a term that holds if a string consists of some quoted literals, with any text between them.
type match struct {
	term     string
	literals []string
}

func (s *script) noteMatch(subject, term string, literals ...string) {
	if known, watched := s.matches[subject]; watched && !slices.ContainsFunc(known, func(m match) bool { return m.term == term }) {
		s.matches[subject] = append(known, match{term, literals})
	}
}

func isLiteral(term string) bool {
	return term == yes || term == no || term[0] == '"' || integerOf(term) != nil
}

// compare applies <, <=, =, >= or >.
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

// within says that a count is inside the bounds that there are.
func (s *script) within(term string, least, most *int) string {
	bounds := [2]int64{0, math.MaxInt64}
	for i, bound := range []*int{least, most} {
		if bound != nil && *bound >= 0 {
			bounds[i] = int64(*bound)
		}
	}
	return s.between(term, bounds[0], bounds[1])
}

func (s *script) multipleOf(term string, step int64) string {
	return s.same(s.apply(intSort, "mod", term, integer(step)), "0")
}

func (s *script) add(a, b string) string {
	switch x, y := integerOf(a), integerOf(b); {
	case x != nil && y != nil:
		return bigInteger(x.Add(x, y))
	case a == "0":
		return b
	case b == "0":
		return a
	}
	return s.apply(intSort, "+", a, b)
}

func truth(holds bool) string { return strconv.FormatBool(holds) }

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

func rational(n *big.Rat) string {
	term := new(big.Int).Abs(n.Num()).String() + ".0"
	if !n.IsInt() {
		term = "(/ " + term + " " + n.Denom().String() + ".0)"
	}
	if n.Sign() < 0 {
		return "(- " + term + ")"
	}
	return term
}

var printedRational = lazy.Regexp(`^(?:\((-) )?(?:\(/ )?(\d+\.\d+)(?: (\d+)\.0\))?\)?$`)

// rationalOf reads a real number as z3 prints it, or returns nil.
func rationalOf(term string) *big.Rat {
	parts := printedRational.FindStringSubmatch(strings.Join(strings.Fields(term), " "))
	if parts == nil {
		return nil
	}
	n, _ := new(big.Rat).SetString(parts[1] + parts[2])
	if by, ok := new(big.Rat).SetString(parts[3]); ok && by.Sign() != 0 {
		n.Quo(n, by)
	}
	return n
}
