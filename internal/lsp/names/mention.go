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

// The kinds of name. The last two are the variables of a language.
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

// canonical gives one spelling to what both languages can read.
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
	tools []*workspace.Tool // whose arguments it can mean; nil: any
	about func() string     // of a definition: what is said there
	extra string            // a variable that CEL has only here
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

// embedded moves the mentions in a YAML scalar's text to where they stand in its
// file. Folding and escapes shift them, so each is looked for after the one before.
func embedded(n *source.Node, found []Mention) []Mention {
	file, at, read := n.Pos.File, n.Pos.Offset(), 0
	for i, m := range found {
		// Passing the words between keeps a name from being found inside one of them.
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

// maxIndent allows for an anchor, a comment and indentation before a scalar's next word.
const maxIndent = 400
