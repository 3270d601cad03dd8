package shell

import (
	"path"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// program says what a program, or one of its subcommands, does with its arguments.
type program struct {
	first, rest use // its operands; without first, all are as rest
	// options are those that take a value. One that is listed wrongly would hide a path,
	// and one that is left out only makes its value an operand. So when in doubt, leave it out.
	options     options
	subcommands table

	does      guard.Effects // whatever its arguments are
	recursive string        // the flags with which it goes into folders
	// wholesale is set if it can as well be given a whole folder, so that a wildcard gives it nothing more.
	wholesale bool
	stops     bool // no option follows its first operand

	// dispatches is set if its subcommands differ so much that one which is not known is opaque.
	dispatches bool

	// A wrapper runs the command that follows its options and `skips` operands.
	wraps      bool
	skips      int
	keepsShell bool

	// then takes the place of judging the operands by first and rest.
	then func(*call)
}

// In both of these, a key holds several names with spaces between them.
type (
	table   map[string]*program
	options map[string]use
)

// use is what a program does with one argument.
type use struct {
	as      role
	effects guard.Effects
	// isFirst marks an option that gives what the first operand otherwise would, as grep -e does.
	isFirst bool
}

type role int

const (
	asGuess    role = iota // nothing is known, so whatever could be a path is one
	asSwitch               // an option that takes no value
	asText                 // not a path
	asMessage              // prose, which is left out of args too
	asFile                 // a path
	asRevision             // a path, or REVISION:PATH
	asNames                // a pattern for the names of files in the working folder
	asFolder               // the folder that the program works in
	asData                 // text to send, or @FILE
	asSetting              // KEY=VALUE among the settings of git
	asScript               // a shell command
	asCode                 // a program in another language
)

var (
	guess    = use{}
	flag     = use{as: asSwitch}
	text     = use{as: asText}
	message  = use{as: asMessage}
	looks    = use{as: asFile}
	reads    = use{as: asFile, effects: guard.Read}
	writes   = use{as: asFile, effects: guard.Write}
	edits    = use{as: asFile, effects: guard.Read | guard.Write}
	deletes  = use{as: asFile, effects: guard.Write | guard.Delete}
	uploads  = use{as: asFile, effects: guard.Read | guard.Send}
	revision = use{as: asRevision, effects: guard.Read}
	names    = use{as: asNames, effects: guard.Read}
	folder   = use{as: asFolder}
	data     = use{as: asData}
	script   = use{as: asScript}
	code     = use{as: asCode}
)

func (u use) inPlaceOfFirst() use {
	u.isFirst = true
	return u
}

func (u use) and(effects guard.Effects) use {
	u.effects |= effects
	return u
}

var textProgram = program{rest: text}

// unlisted is the table's key for any other program. No program's name has a slash.
const unlisted = "/"

var programs = sync.OnceValue(func() table {
	others := table{"git": git(), unlisted: {then: guessAll, options: options{"--message": message, "--exclude --ignore": text}}}
	all := table{}
	for _, some := range []table{builtins(), fileTools(), textTools(), networkTools(), developerTools(), interpreters(), wrappers(), others} {
		for name, p := range some.spread() {
			all[name] = p
		}
	}
	return all
})

// spread returns the table with a key for each name, at every level.
func (t table) spread() table {
	if t == nil {
		return nil
	}
	all := table{}
	for keys, p := range t {
		one := *p
		one.options, one.subcommands = options{}, p.subcommands.spread()
		for keys, u := range p.options {
			for name := range strings.FieldsSeq(keys) {
				one.options[name] = u
			}
		}
		for name := range strings.FieldsSeq(keys) {
			all[name] = &one
		}
	}
	return all
}

// find returns a program's name without its folder, and what is known of it. On some
// systems GIT and git.exe start git, and python3.12 is read as python is.
func (t table) find(written string) (string, *program) {
	name := path.Base(written)
	if usual := strings.TrimSuffix(strings.ToLower(name), ".exe"); t[usual] != nil {
		return usual, t[usual]
	} else if p := t[strings.TrimRight(usual, "0123456789.")]; p != nil {
		return name, p
	}
	return name, t[unlisted]
}
