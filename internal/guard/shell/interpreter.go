package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

const shells = "sh bash dash ash zsh ksh mksh"

func interpreters() table {
	inline := code.inPlaceOfFirst()
	interpreter := func(o options) *program { return &program{first: reads, stops: true, options: o, then: interpret} }
	return table{
		shells: {first: reads, stops: true, then: shell, options: options{"-o -O": text, "--rcfile --init-file": reads}},
		"fish csh tcsh nu pwsh powershell cmd": {then: func(c *call) {
			c.opaque("a command for a shell that the guard cannot read")
			c.useOperands()
		}},
		"python pypy":              interpreter(options{"-c": inline, "-m": text.inPlaceOfFirst(), "-W -X": text}),
		"node nodejs tsx ts-node":  interpreter(options{"-e --eval -p --print -pe": inline, "-r --require --import --loader": text, "--test --run": flag.inPlaceOfFirst()}),
		"ruby lua rscript julia":   interpreter(options{"-e": inline}),
		"php":                      interpreter(options{"-r": inline, "-S": text.inPlaceOfFirst()}),
		"osascript expect tclsh":   interpreter(options{"-e -c": inline}),
		"perl":                     {first: reads, rest: reads, options: options{"-e -E": inline, "-M -I": text}, then: perl},
		"deno":                     {subcommands: table{"eval": {rest: code}}},
		"at batch parallel sem su": {then: func(c *call) { c.opaque("commands that " + c.part.Program + " runs"); c.su() }},
	}
}

// su reads the command of su -c, so that one which is forbidden is refused and not asked about.
func (c *call) su() {
	if at := slices.Index(c.args, word{text: "-c"}); at >= 0 && at+1 < len(c.args) {
		c.newShell(c.args[at+1])
	}
}

func shell(c *call) {
	operands := c.operands
	if len(operands) > 0 && operands[0].text == "-" {
		operands = operands[1:]
	}
	isOdd := func(option word) bool {
		return !slices.Contains([]string{"pipefail", "errexit", "nounset", "xtrace", "verbose", "noclobber"}, option.text)
	}
	switch {
	case c.has("-O -k -P --rcfile --init-file") || slices.ContainsFunc(c.values("-o"), isOdd) || len(operands) > 0 && strings.HasPrefix(operands[0].text, "+"):
		c.opaque("a shell option that changes what later commands mean")
	case c.has("--version --help") && len(c.args) == 1:
	case slices.Contains(c.part.Flags, "-c") && len(operands) > 0:
		start := *c
		if len(operands) > 1 {
			start.env = c.set(c.env, "0", operands[1])
		}
		args := operands[min(2, len(operands)):]
		if len(operands) > 1 && !operands[1].certain() { // It may stand for several words.
			args = append([]word{operands[1]}, args...)
		}
		start.newShell(operands[0], args...)
	case len(operands) == 0 || slices.Contains(c.part.Flags, "-s"):
		c.shellInput(operands)
	default:
		c.file(operands[0], guard.Read)
		c.useAll(operands[1:], guess)
		if !slices.Contains(c.part.Flags, "-n") {
			c.runWritten(operands[0], operands[1:], true)
		}
	}
}

// shellInput judges a shell that reads its commands from its input.
func (c *call) shellInput(args []word) {
	if c.in.text == nil || c.in.piped {
		c.opaque("text that is piped into a shell")
	}
	if c.in.text != nil {
		c.newShell(*c.in.text, args...)
	}
}

// contentOf returns the text of a file that this command has written, or of its input. It
// returns nil for any other file, which is as much the user's own as a program on the disk is.
func (c *call) contentOf(file word) *word {
	content, isNew := c.written[c.place(file)]
	if name := c.place(file); file.text == "-" || name == "/dev/stdin" {
		content, isNew = c.in.text, true
	} else if !file.known() || isAlias(name) || streams.MatchString(name) {
		isNew = true
	}
	if isNew && content == nil {
		return &unknown
	}
	return content
}

// runWritten judges a script that the command has itself written, and reports whether the file is one.
func (c *call) runWritten(file word, args []word, byShell bool) bool {
	content := c.contentOf(file)
	if content == nil {
		return false
	}
	first, _, _ := strings.Cut(content.text, "\n")
	isShell := func(name string) bool { return slices.Contains(strings.Fields(shells), path.Base(name)) }
	if !byShell && strings.HasPrefix(first, "#!") && !slices.ContainsFunc(strings.Fields(first), isShell) {
		c.code(*content)
	} else {
		c.newShell(*content, args...)
	}
	return true
}

// interpret judges the script of another language. Running it is not counted among the
// command's effects, or every computed argument of a script would look like a read.
func interpret(c *call) {
	first, rest := c.splitFirst()
	for _, file := range first {
		if file.text != "-" {
			c.path(file, guard.Read)
		}
	}
	if module := joined(c.values("-m")).text; module == "venv" || module == "virtualenv" { // Its folder is often called .env.
		c.useAll(rest, writes)
	} else {
		c.useAll(rest, guess)
	}
	if len(c.operands)+len(c.options) == 0 && (c.in.piped || c.in.text != nil) && !c.has("--version -V -v --help") {
		first = []word{{text: "-"}}
	}
	c.codeFiles(first)
}

func perl(c *call) {
	if editsInPlace(c); len(c.operands)+len(c.options) == 0 && (c.in.piped || c.in.text != nil) {
		c.codeFiles([]word{{text: "-"}})
	}
}

// codeFiles judges the scripts that come from the command's input. One that it has written to a
// file is left alone, like any source file that an agent writes.
func (c *call) codeFiles(files []word) {
	for _, file := range files {
		if file.text == "-" || streams.MatchString(file.text) {
			c.code(*c.contentOf(file))
		}
	}
}
