package policy

import (
	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Literal is a string that a policy compares with an attribute, or with its items.
type Literal struct {
	Root string   // context or principal
	Path []string // of the attribute, from Root
	Text string
	Pos  source.Position
}

// Literals returns the strings in the policy's ==, !=, contains, containsAny and containsAll.
func (p *Policy) Literals() []Literal {
	var found []Literal
	p.body.walk(func(e *expr) {
		switch e.op {
		case opEqual, opNotEqual, opContains, opContainsAny, opContainsAll:
			for i, side := range e.args {
				root, path := side.path()
				items := e.args[1-i : 2-i]
				if items[0].op == opSet {
					items = items[0].args
				}
				for _, item := range items {
					if text, ok := item.value.(types.String); ok && len(path) > 0 {
						found = append(found, Literal{root, path, string(text), p.Pos.File.At(item.mark.start)})
					}
				}
			}
		}
	})
	return found
}
