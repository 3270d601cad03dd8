package analysis

import (
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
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
func Literals(p *policy.Policy) []Literal {
	var found []Literal
	p.Body.Walk(func(e *policy.Expr) {
		switch e.Op {
		case policy.OpEqual, policy.OpNotEqual, policy.OpContains, policy.OpContainsAny, policy.OpContainsAll:
			for i, side := range e.Args {
				root, path := side.Path()
				items := e.Args[1-i : 2-i]
				if items[0].Op == policy.OpSet {
					items = items[0].Args
				}
				for _, item := range items {
					if text, ok := item.Value.(types.String); ok && len(path) > 0 {
						found = append(found, Literal{root, path, string(text), p.Pos.File.At(item.Mark.Start)})
					}
				}
			}
		}
	})
	return found
}

// Comparand is a literal in a policy, with a part of the request that it may be compared with.
type Comparand struct {
	Path []string // from its variable: context, max_rows; or principal, tags, NAME
	Text string   // a string or a time as it is, or a number's digits; "" for a part compared with no literal
}

// Comparands returns the values at which the policy's answer may change. They guide the search for calls
// that tell two policies apart.
func Comparands(p *policy.Policy) []Comparand {
	var found []Comparand
	for _, leaf := range Conditions(p) {
		var paths [][]string
		texts := []string{""}
		var visit func(e *policy.Expr)
		visit = func(e *policy.Expr) {
			if e.Op == policy.OpHas {
				e = &policy.Expr{Op: policy.OpAccess, Name: e.Name, Args: e.Args}
			}
			if root, path := e.Path(); root != "" {
				paths = append(paths, slices.Insert(path, 0, root))
				return
			}
			switch {
			case (e.Op == policy.OpHasTag || e.Op == policy.OpGetTag) && e.Args[1].Op == policy.OpValue:
				paths = append(paths, []string{"principal", "tags", plainText(e.Args[1].Value)})
				return
			case e.Op == policy.OpValue:
				texts = append(texts, plainText(e.Value))
			case e.Op == policy.OpLike:
				pattern := strings.Trim(string(e.Pattern.MarshalCedar()), `"`)
				texts = append(texts, strings.ReplaceAll(pattern, "*", "x"))
			}
			for _, arg := range e.Args {
				visit(arg)
			}
		}
		visit(leaf)
		for _, path := range paths {
			for _, text := range texts {
				found = append(found, Comparand{Path: path, Text: text})
			}
		}
	}
	return found
}

func plainText(value types.Value) string {
	if id, ok := value.(types.EntityUID); ok {
		return string(id.ID)
	}
	return value.String()
}
