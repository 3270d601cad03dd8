package shell

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// has reports whether any of some flags was given. A long one may have been shortened.
func (c *call) has(flags string) bool {
	for name := range strings.FieldsSeq(flags) {
		matches := func(given string) bool {
			return given == name || len(given) > 2 && strings.HasPrefix(given, "--") && strings.HasPrefix(name, given)
		}
		if slices.ContainsFunc(c.part.Flags, matches) {
			return true
		}
	}
	return false
}

// values returns what was given for some options.
func (c *call) values(names string) (values []word) {
	for _, o := range c.options {
		if slices.Contains(strings.Fields(names), o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// splitFirst returns the operand that has a use of its own, if there is one, and the others.
func (c *call) splitFirst() (first, rest []word) {
	if c.program.first == guess || len(c.operands) == 0 {
		return nil, c.operands
	}
	for name, u := range c.program.options {
		if u.isFirst && c.has(name) {
			return nil, c.operands
		}
	}
	if m := c.operands[0].match; m == ofType || m == anyFile { // It may stand for several words.
		return c.operands[:1], c.operands
	}
	return c.operands[:1], c.operands[1:]
}

func (c *call) useOperands() {
	first, rest := c.splitFirst()
	c.useAll(first, c.program.first)
	c.useAll(rest, c.program.rest.and(c.recursion()))
}

// recursion is Recurse if the program was told to go into folders.
func (c *call) recursion() guard.Effects {
	if c.has(c.program.recursive) {
		return guard.Recurse
	}
	return 0
}

func (c *call) useAll(words []word, u use) {
	for _, w := range words {
		c.use(w, u)
	}
}
