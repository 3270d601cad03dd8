package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// call is one simple command that is being read.
type call struct {
	*reader
	w   *world // with the variables that stand before the program
	env *world // those variables alone, which is all that a new shell is sure to get
	in  stream

	program  *program
	part     guard.Part
	args     []word // all that follow the program
	operands []word
	options  []option
	inner    [][]word // what a wrapper may run
	mayShift bool     // it is not known how many words some argument is, or which option
	inDoubt  bool     // each operand so far may be the value of an option that is not listed

	// inShell is set if the shell runs the program itself, so that a builtin can change it.
	inShell bool
	after   *outcome // nil if the shell stays as it was
	out     stream
}

func (r *reader) simple(e *syntax.CallExpr, redirects []*syntax.Redirect, w *world, in stream) outcome {
	argv := r.fields(w, e.Args...)
	name := ""
	if len(argv) > 0 {
		name = path.Base(shown(argv[0].text))
	}
	if r.hasNewInput {
		in = stream{piped: true}
	}
	in, outputs := r.redirect(redirects, w, name, in)
	r.hasNewInput = r.hasNewInput || name == "exec" && len(redirects) > 0
	c := &call{reader: r, w: w, env: &world{}, in: in, inShell: true}
	var assigned []string
	for _, a := range e.Assigns {
		c.w, assigned = r.assignment(c.w, a), append(assigned, a.Name.Value)
		c.env = r.set(c.env, a.Name.Value, c.w.vars[a.Name.Value]...)
	}
	if len(argv) == 0 {
		return unchanged(c.w)
	}
	with := c.w
	var content *word
	o := c.run(argv)
	r.spend(len(r.functions) / 8)
	for _, f := range r.functions {
		if f.Name.Value == argv[0].text {
			o = r.either(o, r.callFunction(f, with, argv[1:], in.shared()))
		}
	}
	if len(assigned) > 0 {
		restore := func(after *world) *world { return r.restore(after, w, assigned) }
		o.ok, o.failed = o.ok.each(restore), o.failed.each(restore)
	}
	if slices.ContainsFunc(redirects, movesOutput) {
		if len(outputs) != 1 || !slices.ContainsFunc(redirects, func(to *syntax.Redirect) bool { return to.Op == syntax.RdrOut && to.N == nil }) {
			o.out = stream{}
		}
		o.out, content = stream{}, o.out.text
	}
	r.wrote(content, outputs...)
	return o
}

// restore takes back the variables that stood before a program. Some shells keep them after
// a builtin, so one that had a value before is no longer known.
func (r *reader) restore(after, before *world, names []string) *world {
	for _, name := range names {
		after = r.forget(after, name)
		if _, wasSet := before.vars[name]; !wasSet && r.pastLimit == nil {
			delete(after.vars, name)
		}
	}
	return after
}

// run judges a program and its arguments.
func (c *call) run(argv []word) outcome {
	defer c.leave()
	start := c.w
	if !c.enter() || !c.spend(len(argv)) {
		return unchanged(start)
	}
	if !argv[0].certain() {
		c.opaque("a program that is only known when it runs")
		return unchanged(start)
	}
	if subcommand, isGit := strings.CutPrefix(path.Base(argv[0].text), "git-"); isGit {
		argv = slices.Concat([]word{{text: "git"}, {text: subcommand}}, argv[1:])
	}
	c.part, c.args = guard.Part{Kind: guard.Command}, argv[1:]
	c.part.Program, c.program = c.programs.find(argv[0].text)
	// What is inside a command comes after it, so that a refusal names the command first.
	at := len(c.parts)
	if c.inShell = c.inShell && argv[0].text == c.part.Program; strings.Contains(argv[0].text, "/") {
		c.runWritten(argv[0], c.args, false)
	}
	c.readArguments()
	inside := len(c.parts)
	if c.add(c.finished()); len(c.parts) > inside {
		c.parts = slices.Insert(c.parts[:inside], at, c.parts[inside])
	}
	o := unchanged(start)
	if c.after != nil && c.inShell {
		o = *c.after
	}
	o.out = c.out
	return o
}

// runInner judges a command that this one starts.
func (c *call) runInner(argv []word) outcome {
	if len(argv) == 0 {
		return unchanged(c.w)
	}
	inner := &call{reader: c.reader, w: c.w, env: c.env, in: c.in, inShell: c.inShell && c.program.keepsShell}
	return inner.run(argv)
}

func (c *call) finished() guard.Part {
	for _, list := range []*[]string{&c.part.Args, &c.part.Flags} {
		seen := map[string]bool{}
		*list = slices.DeleteFunc(*list, func(text string) (again bool) {
			again, seen[text] = seen[text], true
			return again
		})
	}
	return c.part
}

func (c *call) addArg(w word) { c.part.Args = append(c.part.Args, shown(w.text)) }

func (c *call) addFlag(name string) { c.part.Flags = append(c.part.Flags, shown(name)) }

// newShell judges text that a new shell runs, with these arguments.
func (c *call) newShell(text word, args ...word) {
	start := c.set(&world{dir: c.w.dir, vars: c.env.vars}, "@", args...)
	// The new shell may or may not inherit these, so the values that they have by default no longer hold.
	for _, name := range append([]string{"HOME", "CDPATH"}, toolVariables...) {
		if _, isSet := c.lookUp(c.w, name); isSet {
			start = c.forget(start, name)
		}
	}
	c.script(text, worlds{start})
}
