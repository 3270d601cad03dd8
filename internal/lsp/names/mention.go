// Package names finds the names in a workspace's files, even in text that is half
// typed, and says what each one is, where it is defined and what else could stand there.
package names

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// name is a path from a kind of name: {tool, refund} or {cel, args, amount}.
type name []string

// These are the kinds of name. Names under cel and cedar are the variables of that language.
const (
	tool   = "tool"
	agent  = "agent"
	group  = "group"
	label  = "label"
	role   = "role"
	check  = "policy or rule"
	action = "action"
	cel    = "cel"
	cedar  = "cedar"
)

var (
	args    = name{cel, "args"}
	result  = name{cel, "result"}
	facts   = name{cel, "facts"}
	vars    = name{cel, "vars"}
	context = name{cedar, "context"}
	totals  = name{cedar, "context", "totals"}
)

func (n name) child(last string) name { return append(slices.Clip(n), last) }

func (n name) under(parent name) bool {
	return len(n) >= len(parent) && slices.Equal(n[:len(parent)], parent)
}

// canonical returns the CEL spelling of a name that both languages can read: Cedar's context.amount is args.amount.
func (n name) canonical() name {
	switch {
	case n.under(name{cedar, "principal", "vars"}):
		return slices.Concat(vars, n[3:])
	case n.under(context) && !n.under(totals):
		return slices.Concat(args, n[2:])
	}
	return n
}

// Mention is one place where a name is written.
type Mention struct {
	File       *source.File
	Start, End int // in bytes
	Defines    bool

	name  name
	tools []*workspace.Tool // the tools whose arguments it can refer to; nil means any tool
	about func() string     // returns the description of a definition
	extra string            // a CEL variable that exists only in this expression, such as result
}

// sameAs reports whether two mentions mean one thing. Each tool has arguments of its own.
func (m *Mention) sameAs(other *Mention) bool {
	meant := m.name.canonical()
	if m.name[len(m.name)-1] != other.name[len(other.name)-1] || !slices.Equal(meant, other.name.canonical()) {
		return false
	}
	if m.tools == nil || other.tools == nil || !meant.under(args) && !meant.under(result) {
		return true
	}
	return slices.ContainsFunc(m.tools, func(a *workspace.Tool) bool {
		return slices.ContainsFunc(other.tools, func(b *workspace.Tool) bool { return a.ID() == b.ID() })
	})
}

// embedded converts the offsets of mentions from a YAML scalar's value to its file. Folding and escapes make the two
// texts differ, so each mention is searched for in the file, starting from the end of the previous one.
func embedded(n *source.Node, found []Mention) []Mention {
	file, at, read := n.Pos.File, n.Pos.Offset(), 0
	for i, m := range found {
		// The words before the mention are skipped one by one, so that the name is not matched inside one of them.
		for _, word := range append(wordPattern.FindAllString(n.Text[read:m.Start], -1), n.Text[m.Start:m.End]) {
			gap := strings.Index(file.Text[at:min(len(file.Text), at+len(n.Text)+maxIndent)], word)
			if gap < 0 {
				return found[:i]
			}
			at += gap + len(word)
		}
		found[i].File, found[i].Start, found[i].End, read = file, at-(m.End-m.Start), at, m.End
	}
	return found
}

// maxIndent is how many extra bytes are searched for a scalar's next word, since a YAML anchor, a comment or
// indentation may come before it.
const maxIndent = 400
