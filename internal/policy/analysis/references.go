package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// Reference is an attribute that a policy reads.
type Reference struct {
	Path   []string // from its variable: context, max_rows
	Tested bool     // it only asks whether the attribute is there, or a set has the last step as a member
}

// References returns what the policy reads of context and of the principal.
func References(p *policy.Policy) (found []Reference) {
	var visit func(e *policy.Expr)
	// add reports whether e is a variable or one of its attributes.
	add := func(e *policy.Expr, tested bool, more ...string) bool {
		root, path := e.Path()
		if path = append(path, more...); root == "context" || root == "principal" && len(path) > 0 {
			found = append(found, Reference{slices.Insert(path, 0, root), tested})
		}
		return root != ""
	}
	visit = func(e *policy.Expr) {
		name, isName := memberName(e)
		switch {
		case e.Op == policy.OpHas && add(e.Args[0], true, e.Name), isName && add(e.Args[0], true, name), add(e, false):
			return
		case e.Op == policy.OpHas || e.Op == policy.OpAccess: // The principal may have come here through an `if` or a record.
			found = append(found, Reference{Path: []string{"principal", e.Name}})
		case e.Op == policy.OpHasTag || e.Op == policy.OpGetTag:
			found = append(found, Reference{Path: []string{"principal", "tags"}})
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	visit(p.Body)
	return found
}

// memberName returns the name in principal.called.contains("name"), or in the like for labels.
func memberName(e *policy.Expr) (string, bool) {
	if e.Op != policy.OpContains {
		return "", false
	}
	root, path := e.Args[0].Path()
	name, isText := e.Args[1].Value.(types.String)
	return string(name), isText && root == "principal" && len(path) == 1
}

// Canonical writes the policy's effect, scope and conditions without comments or
// layout. Its annotations are left out. The text is only good for comparing.
func Canonical(p *policy.Policy) string {
	var text strings.Builder
	var write func(e *policy.Expr, parent policy.Op)
	write = func(e *policy.Expr, parent policy.Op) {
		// Parentheses make no difference within a chain of && or ||.
		if e.Op != parent || e.Op != policy.OpAnd && e.Op != policy.OpOr {
			fmt.Fprintf(&text, "(%s %q %q ", e.Op, e.Name, e.Keys)
			defer text.WriteByte(')')
		}
		switch e.Op {
		case policy.OpValue:
			text.Write(e.Value.MarshalCedar())
		case policy.OpLike:
			text.Write(e.Pattern.MarshalCedar())
		}
		for _, arg := range e.Args {
			write(arg, e.Op)
		}
	}
	fmt.Fprint(&text, p.Forbid)
	write(p.Body, "")
	return text.String()
}
