package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// output judges a command substitution, and returns what it gives.
func (r *reader) output(w *world, c *syntax.CmdSubst) []word {
	if c.TempFile || c.ReplyVar {
		r.opaque("a substitution that can change the shell")
	}
	switch out := r.list(c.Stmts, worlds{w}, stream{}).out; {
	case out.text != nil:
		return []word{out.text.with(strings.TrimRight(out.text.text, "\n"))}
	case out.names != nil:
		names := slices.Clone(out.names)
		for i := range names {
			names[i].mayBeEmpty = true
		}
		return names
	}
	return []word{{text: hole}}
}

// substitutions judges the commands inside syntax whose value is not worked out.
func (r *reader) substitutions(node syntax.Node, from ...*world) {
	_, isTest := node.(*syntax.TestClause)
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			for _, w := range from {
				r.output(w, n)
			}
			return false
		case *syntax.ProcSubst:
			r.list(n.Stmts, from, stream{})
			return false
		case *syntax.ParamExp:
			if n.Exp != nil && n.Exp.Op == syntax.OtherParamOps && n.Exp.Word.Lit() == "P" {
				r.opaque("a value that is expanded as a prompt")
			}
		case *syntax.SglQuoted:
			r.hiddenCommand(n.Value, isTest)
		case *syntax.Lit:
			r.hiddenCommand(n.Value, false)
		}
		return r.spend(0)
	})
}

// hiddenCommand is for text in arithmetic, a pattern or a default value, where quotes do not always stop a substitution.
func (r *reader) hiddenCommand(text string, isTest bool) {
	if r.noteText(text); !isTest && (strings.Contains(text, "$(") || strings.Contains(text, "`") || strings.Contains(text, "<(")) {
		r.opaque("a substitution in a place where it may or may not run")
	}
}
