package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

func builtins() table {
	with := func(then func(*call)) *program { return &program{rest: text, then: then} }
	opaque := with(func(c *call) {
		if len(c.operands) > 0 {
			c.opaque("the builtin " + c.part.Program + ", which changes what later commands mean")
		}
	})
	return table{
		"cd chdir pushd":        {rest: looks, then: changeDir},
		"popd":                  with(popDir),
		"pwd":                   with(func(c *call) { c.out.text = new(c.scalar(&world{dir: c.w.dir}, "PWD")) }),
		"exit":                  with(exit),
		"break continue return": with(func(c *call) { c.jumps = c.union(c.jumps, worlds{c.w}) }),
		"set":                   with(setArguments),
		"shift":                 with(shift),
		"shopt setopt unsetopt": with(shellOptions),
		"read":                  {rest: text, options: options{"-d -n -N -p -t -u -i -a": text}, then: readLine},
		"printf wait":           {rest: text, options: options{"-v -p": text}, then: func(c *call) { c.setsVariables(c.values("-v -p")) }},
		// The parser reads the last five itself, unless they are quoted or wrapped.
		"unset getopts mapfile readarray": with(func(c *call) { c.setsVariables(c.operands) }),
		"let export declare typeset local readonly": with(func(c *call) {
			c.hasReference, c.hasArithmetic = true, true
		}),
		"test [": {rest: looks, then: func(c *call) {
			c.hasArithmetic = c.hasArithmetic || c.has("-v")
			c.useAll(slices.DeleteFunc(slices.Clone(c.operands), func(w word) bool { return !looksLikePath(w.text) }), looks)
		}},
		"eval":     with(eval),
		"trap":     with(trap),
		"source .": {first: reads, rest: text, stops: true, then: source},

		"alias enable hash bind complete compgen fc emulate": opaque,
	}
}

func exit(c *call) {
	if len(c.args) == 0 || len(c.args) == 1 && c.args[0].certain() && !strings.HasPrefix(c.args[0].text, "-") {
		c.after = &outcome{}
	}
}

func (c *call) leaves(w *world) { c.after = new(unchanged(w)) }

func setArguments(c *call) {
	switch {
	case c.has("-k") || slices.ContainsFunc(c.args, func(w word) bool { return w.text == "keyword" || w.text == "physical" }) || c.has("-P"):
		c.opaque("a shell option that changes what later commands mean")
	case len(c.args) > 0 && c.args[0].text == "--":
		c.leaves(c.set(c.w, "@", c.args[1:]...))
	case len(c.operands) > 0 || slices.Contains(c.args, word{text: "--"}):
		c.leaves(c.forget(c.w, "@"))
	}
}

func shift(c *call) {
	args, _ := c.lookUp(c.w, "@")
	count, err := strconv.Atoi(joined(c.args).text)
	if len(c.args) == 0 {
		count, err = 1, nil
	}
	if err != nil || count < 0 || count > len(args) || slices.ContainsFunc(args[:count], func(w word) bool { return !w.certain() }) {
		args, count = []word{unknown}, 0
	}
	c.leaves(c.set(c.w, "@", args[count:]...))
}

func shellOptions(c *call) {
	for _, name := range c.operands {
		switch name.text {
		case "globstar", "extglob", "nullglob", "failglob":
		case "dotglob", "nocaseglob":
			c.hasOddGlobs = true
		default:
			c.opaque("a shell option that changes what later commands mean")
		}
	}
}

// setsVariables is for a builtin that gives the named variables values that are not known.
func (c *call) setsVariables(names []word) {
	if c.has("-C") {
		c.opaque("a callback")
	}
	next := c.w
	for _, name := range names {
		variable, _, _ := strings.Cut(name.text, "[")
		c.hasReference, c.hasArithmetic = c.hasReference || !name.certain(), true
		next = c.assign(next, variable, unknown)
	}
	c.leaves(next)
}

func readLine(c *call) {
	c.setsVariables(append(c.values("-a"), c.operands...))
	if len(c.operands) == 1 && c.in.names != nil && !c.has("-n -N -u -a") && joined(c.values("-d")).text == "" {
		c.after.ok = nil
		for _, name := range c.in.names {
			c.after.ok = c.union(c.after.ok, worlds{c.assign(c.w, c.operands[0].text, name)})
		}
	}
}

// eval is opaque. Its text is still read, so that a command that is forbidden is refused and not asked about.
func eval(c *call) {
	c.opaque("eval")
	if script := joined(c.args); script.certain() {
		c.after = new(c.script(script, worlds{c.w}))
	}
}

func source(c *call) {
	c.useOperands()
	if len(c.operands) > 0 && c.runWritten(c.operands[0], c.operands[1:], true) {
		c.opaque("a script that changes this shell")
	}
	c.leaves(c.forget(c.w, slices.Collect(maps.Keys(c.w.vars))...))
}
