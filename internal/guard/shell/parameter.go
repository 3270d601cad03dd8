package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// lookUp returns a variable's words, and whether the command may have set it.
func (r *reader) lookUp(w *world, name string) (value []word, isSet bool) {
	if r.hasReference || r.untracked[name] {
		return []word{unknown}, true
	}
	if value, isSet = w.vars[name]; isSet {
		return value, true
	}
	switch name {
	case "HOME":
		return []word{{text: "~", match: standIn}}, false
	case "PWD":
		if guard.Rooted(w.dir) {
			return []word{{text: w.dir, match: standIn}}, false
		}
	case "$":
		return []word{{text: "0", match: standIn}}, false
	case "?", "#", "!", "RANDOM":
		return []word{{text: "0", match: unsure}}, false
	}
	if slices.Contains(toolVariables, name) {
		return []word{namedFolder(name)}, false
	}
	return []word{unknown}, false
}

// scalar returns what $name gives.
func (r *reader) scalar(w *world, name string) word {
	index := 0
	if position, err := strconv.Atoi(name); err == nil && position > 0 {
		name, index = "@", position-1
	}
	switch value, _ := r.lookUp(w, name); {
	case slices.ContainsFunc(value[:min(index+1, len(value))], func(w word) bool { return w.splits }):
		return word{text: hole}
	case index < len(value):
		return value[index]
	case slices.ContainsFunc(value, func(w word) bool { return !w.certain() }): // One of them stands for several.
		return word{text: hole}
	}
	return word{}
}

func isAll(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	return p.Param != nil && (p.Param.Value == "@" && p.Index == nil || index != nil && index.Lit() == "@")
}

func isWholeArray(quotes *syntax.DblQuoted) bool {
	if len(quotes.Parts) != 1 {
		return false
	}
	p, isParameter := quotes.Parts[0].(*syntax.ParamExp)
	return isParameter && isAll(p)
}

// parameter expands ${…}. It works out plain values, whole arrays, and what trims a known value or gives it a default.
func (r *reader) parameter(w *world, p *syntax.ParamExp) []word {
	r.substitutions(p, w)
	unread := []word{{text: hole, splits: isAll(p) || p.Excl}}
	switch {
	case p.Length:
		return []word{{text: "0", match: unsure}}
	case p.Param == nil || p.Excl || p.Slice != nil || p.Repl != nil || p.Param.Value == "*":
		return unread
	case isAll(p) && p.Exp == nil:
		value, _ := r.lookUp(w, p.Param.Value)
		return value
	case isAll(p) || p.Index != nil:
		return unread
	}
	value := r.scalar(w, p.Param.Value)
	if p.Exp == nil {
		return []word{value}
	}
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value.known() && value.text != "" && !inNamedFolder(value.text) { // Such a variable may not be set.
			return []word{value}
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if trimmed, ok := r.trim(value, p.Exp); ok {
			return []word{trimmed}
		}
	}
	return unread
}

func (r *reader) trim(value word, how *syntax.Expansion) (word, bool) {
	if how.Word == nil || !value.known() || value.match == standIn || len(value.text) > 1024 {
		return value, false
	}
	if glob := how.Word.Lit(); glob == "" || len(glob) > 64 || strings.ContainsAny(glob, `~\[(`) || !r.spend(50) {
		return value, false
	}
	config := &expand.Config{Env: expand.ListEnviron("x=" + value.text)}
	text, err := expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: "x"}, Exp: how}}})
	return value.with(text), err == nil
}

// shellsOwn are variables that the shell keeps setting, whatever is assigned to them.
var shellsOwn = []string{"_", "REPLY", "OPTARG", "OPTIND", "MAPFILE", "BASH_REMATCH", "BASH_COMMAND", "PIPESTATUS", "LINENO", "SECONDS", "FUNCNAME"}

// findUntracked notes the variables that are set in the middle of an expansion, as by ${x:=a} or $((x++)).
func (r *reader) findUntracked(file *syntax.File) {
	for _, name := range shellsOwn {
		r.untracked[name] = true
	}
	untrack := func(target syntax.ArithmExpr) {
		name, _ := target.(*syntax.Word)
		if name != nil && name.Lit() != "" {
			r.untracked[name.Lit()] = true
		} else {
			r.hasReference = true
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause, *syntax.ArrayExpr:
			r.hasArithmetic = true
		case *syntax.DeclClause:
			r.hasArithmetic = r.hasArithmetic || n.Variant.Value != "export" || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool { return a.Name == nil })
		case *syntax.Assign:
			r.hasArithmetic = r.hasArithmetic || n.Index != nil
		case *syntax.ParamExp:
			r.hasArithmetic = r.hasArithmetic || n.Index != nil || n.Slice != nil || n.Excl
			if n.Param != nil && n.Exp != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
				r.untracked[n.Param.Value], r.hasReference = true, r.hasReference || n.Excl
			}
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				untrack(n.X)
			}
		case *syntax.BinaryArithm:
			if op := n.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
				untrack(n.X)
			}
		case *syntax.Redirect:
			if n.N != nil && strings.HasPrefix(n.N.Value, "{") {
				r.untracked[strings.Trim(n.N.Value, "{}")] = true
			}
		}
		return true
	})
}
