package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// commandVariables hold a command that other programs run.
var commandVariables = strings.Fields(`EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN LESSCLOSE PROMPT_COMMAND SSH_ASKPASS RSYNC_RSH
	GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND`)

// opaqueVariables change what a later command means.
var opaqueVariables = strings.Fields(`BASH_ENV BASH_ALIASES BASH_CMDS BASHOPTS SHELLOPTS PS4 ZDOTDIR
	GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS GIT_EXEC_PATH TAR_OPTIONS`)

// assign returns the world with a variable that the command sets.
func (r *reader) assign(w *world, name string, value ...word) *world {
	switch {
	case slices.Contains(commandVariables, name):
		r.script(joined(value), worlds{{dir: w.dir}})
	case slices.Contains(opaqueVariables, name) || strings.HasPrefix(name, "BASH_FUNC_"):
		r.opaque("the variable " + name + ", which changes what commands do")
	case slices.Contains([]string{"OPTIND", "RANDOM", "SRANDOM", "HISTCMD", "MAILCHECK"}, name): // These hold numbers.
		r.hasArithmetic = true
	case name == "GLOBIGNORE":
		r.hasOddGlobs = true
	}
	return r.set(w, name, value...)
}

// assignment follows NAME=VALUE, NAME+=VALUE and NAME=(WORDS).
func (r *reader) assignment(w *world, a *syntax.Assign) *world {
	name := a.Name.Value
	old, isSet := r.lookUp(w, name)
	if a.Index != nil || a.Array != nil && slices.ContainsFunc(a.Array.Elems, func(e *syntax.ArrayElem) bool { return e.Index != nil || e.Value == nil }) {
		r.substitutions(a, w)
		return r.assign(w, name, unknown)
	}
	if !a.Append && a.Array != nil || !a.Append && !isSet {
		old = nil
	}
	if a.Array != nil {
		value := slices.Clone(old)
		for _, element := range a.Array.Elems {
			value = append(value, r.fields(w, element.Value)...)
		}
		r.spend(len(value))
		return r.assign(w, name, value...)
	}
	value := r.text(w, a.Value, "")
	if len(old) == 0 {
		return r.assign(w, name, value)
	}
	if a.Append {
		value = word{text: old[0].text + value.text, match: max(old[0].match, value.match)}
		if value.match > standIn {
			value.match = unsure
		}
		r.spend(len(value.text) / 16)
	}
	rest := old[1:] // An array keeps its other elements.
	if old[0].splits {
		rest = []word{unknown}
	}
	return r.assign(w, name, append([]word{value}, rest...)...)
}

// declare follows export, local, declare and readonly.
func (r *reader) declare(c *syntax.DeclClause, w *world) outcome {
	part := guard.Part{Kind: guard.Command, Program: c.Variant.Value}
	next, plain := w, part.Program != "readonly"
	for _, a := range c.Args {
		if a.Name == nil {
			for _, arg := range r.fields(w, a.Value) {
				part.Flags = append(part.Flags, shown(arg.text))
				plain = plain && strings.Trim(arg.text, "-xgapf") == ""
				// With -n, or a name that is computed, one assignment may set any variable.
				r.hasReference = r.hasReference || !strings.HasPrefix(arg.text, "-") || strings.ContainsAny(arg.text, "n"+hole)
			}
			continue
		}
		name := a.Name.Value
		part.Args = append(part.Args, name)
		if part.Program != "export" && !slices.Contains(r.locals, name) {
			r.locals = append(slices.Clip(r.locals), name)
		}
		switch {
		case a.Value != nil && syntax.SplitBraces(&syntax.Word{Parts: slices.Clone(a.Value.Parts)}): // Here, unlike in x={a,b}, braces are expanded.
			r.substitutions(a, w)
			next = r.assign(next, name, unknown)
		case !a.Naked: // All the values are expanded before any is assigned.
			next = r.set(next, name, r.assignment(w, a).vars[name]...)
		case part.Program != "export":
			r.substitutions(a, w)
			next = r.forget(next, name)
		}
		if !plain { // Its attributes refuse or change what is assigned later.
			r.untracked[name] = true
		}
	}
	r.add(part)
	if part.Program == "local" { // It fails outside a function.
		return outcome{ok: worlds{next}, failed: r.unlessInFunction(w)}
	}
	return outcome{ok: worlds{next}}
}

func (r *reader) unlessInFunction(w *world) worlds {
	if slices.ContainsFunc(r.functions, func(f *function) bool { return f.running }) {
		return nil
	}
	return worlds{w}
}
