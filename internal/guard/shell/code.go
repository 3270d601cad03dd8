package shell

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	quotedPath = lazy.Regexp("[\"'`][<>]*([\\w./~@+-]*[./_][\\w./~@+-]*)[\"'`]")
	// This is the rest of a path behind a value, as in `${home}/.npmrc`.
	pathEnding = lazy.Regexp("\\}(/[\\w./@+-]+)[\"'`]")
	// The second group is a quoted path that stands first among the arguments, perhaps inside a call such as Path(…).
	deletesPath  = lazy.Regexp(`\b(rmtree|rmSync|rmdirSync|rm|rm_rf|rm_r|remove_tree|os\.remove|unlink|unlinkSync)[( ]\s*(?:[\w.]+\()*["']([\w./~@+-]+)["']\s*[,)]`)
	unlinksPath  = lazy.Regexp(`Path\(["']([\w./~@+-]+)["']\)(?:\.\w+\(\))*\.unlink\(`)
	pythonText   = lazy.Regexp(`(?s)#[^\n]*|(\b[a-zA-Z]{1,2})?("""(\\.|[^\\])*?"""|'''(\\.|[^\\])*?'''|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*')`)
	runsText     = lazy.Regexp(`\b(exec|eval|timeit|runpy|cProfile)\b`)
	changesFiles = lazy.Regexp(`(?i)["'][wa][b+]?["']|write|append|unlink|remove|rename|rmtree|rmsync|truncate|["']>|> *"`)
	startsOthers = lazy.Regexp(`\b(system|popen|Popen|execSync|execFileSync|spawnSync|shell_exec|passthru|os\.exec\w*|os\.spawn\w*|subprocess\.\w+) *\(\s*[^)\s]` +
		`|child_process|from subprocess|do shell script`)
	// In these languages a program is also started by syntax.
	awkText  = lazy.Regexp(`"(\\.|[^"\\])*"`)
	awkPipe  = lazy.Regexp(`\|&? *getline|\bprintf?\b[^;}\n/]*[^|]\|[^|]`)
	perlRuns = lazy.Regexp("`|\\bqx\\W|%x\\W|\\b(system|exec) +[\"'$@]")
)

// code judges a program in another language. The guard cannot follow it, and only looks for
// quoted paths and for the usual ways of starting a program.
func (c *call) code(w word) {
	language := c.part.Program
	if !c.spend(len(w.text) / 4) {
		return
	}
	if c.part.Computed = c.part.Computed || !w.known(); strings.TrimSpace(w.text) == hole {
		c.opaque("code that is only known when it runs")
	}
	statements := w.text
	if strings.HasPrefix(language, "python") && startsOthers.MatchString(w.text) {
		statements = withoutPythonText(w.text)
	}
	if startsOthers.MatchString(statements) || strings.HasSuffix(language, "awk") && awkPipe.MatchString(awkText().ReplaceAllString(w.text, `""`)) ||
		(language == "perl" || language == "ruby") && perlRuns.MatchString(w.text) {
		c.opaque("code that starts other programs")
	}
	c.pathsInCode(w)
}

func (c *call) pathsInCode(w word) {
	quoted, endings := quotedPath().FindAllStringSubmatch(w.text, -1), pathEnding().FindAllStringSubmatch(w.text, -1)
	if len(quoted)+len(endings) == 0 {
		return
	}
	effects := guard.Read
	if changesFiles.MatchString(w.text) {
		effects |= guard.Write
	}
	for _, found := range quoted {
		if !streams.MatchString(found[1]) {
			c.path(word{text: found[1]}, effects)
		}
	}
	for _, found := range endings {
		c.path(word{text: hole + found[1]}, effects)
	}
	for _, found := range unlinksPath().FindAllStringSubmatch(w.text, -1) {
		c.path(word{text: found[1]}, deletes.effects)
	}
	for _, found := range deletesPath().FindAllStringSubmatch(w.text, -1) {
		effects := deletes.effects
		if found[1] != "os.remove" && !strings.HasPrefix(found[1], "unlink") {
			effects |= guard.Recurse
		}
		c.path(word{text: found[2]}, effects)
	}
}

// withoutPythonText empties the strings of a Python program, since an agent often edits source code with one.
func withoutPythonText(program string) string {
	emptied := pythonText().ReplaceAllStringFunc(program, func(literal string) string {
		if prefix, _, _ := strings.Cut(strings.ReplaceAll(literal, "'", `"`), `"`); literal[0] == '#' || strings.ContainsAny(prefix, "fFtT") {
			return literal // An f-string can hold code.
		}
		return `""`
	})
	if runsText.MatchString(emptied) {
		return program
	}
	return emptied
}
