// Package shell finds the parts of a shell command without running it: each simple
// command, each path, and whatever cannot be read before it runs.
//
// It follows the command as bash would, but down every branch. Where it cannot tell
// which way the shell goes, it judges each of them.
package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// The limits on one command.
const (
	MostBytes     = 1 << 20
	MostParts     = 10_000
	MostDepth     = 64
	mostVariables = 1000
	mostSteps     = 1_000_000 // a step is about one word
)

var (
	errTooLong   = errors.New("the command is past the limit of 1 MiB")
	errTooMany   = errors.New("the command is past the limit of 10,000 parts")
	errTooDeep   = errors.New("the command is nested past the limit of 64 levels")
	errTooVaried = errors.New("the command is past the limit of 1,000 variables")
	errTooHard   = errors.New("following the command takes more than the limit of a million steps")
)

// Glob returns the paths that a pattern matches, or false if it cannot be expanded.
type Glob func(pattern string) (matches []string, expanded bool)

// Parts returns the parts of a command, each once. The error names a limit that it is past.
func Parts(command string, folders guard.Folders, glob Glob) ([]guard.Part, error) {
	if len(command) > MostBytes {
		return nil, errTooLong
	}
	r := &reader{
		folders: folders, disk: glob, programs: programs(), repeats: 1,
		seen: map[string]bool{}, globs: map[string][]string{}, untracked: map[string]bool{},
		written: map[string]*word{}, links: map[string][]string{}, constants: map[string][]word{},
	}
	start := worlds{{dir: folders.Dir}}
	end := r.script(word{text: command}, start).all()
	r.runHandlers()
	r.runUncalled(r.union(start, end))
	r.runHandlers() // Those functions may have set traps too.
	if r.hasArithmetic && r.hasQuotedCommand {
		r.opaque("quoted text that arithmetic or an array may run")
	}
	if r.pastLimit != nil {
		return nil, r.pastLimit
	}
	return r.parts, nil
}

// reader holds what is known of one command, whichever way it goes.
type reader struct {
	folders  guard.Folders
	disk     Glob
	programs table

	parts []guard.Part
	seen  map[string]bool

	depth, steps int
	repeats      int // how often the loops around this point run their bodies
	pastLimit    error

	handlers  []handler
	handled   int               // how many of them have been judged
	constants map[string][]word // each variable that is set anywhere, with its value if it only ever has one

	functions []*function
	jumps     worlds   // where break, continue and return have left from
	locals    []string // the variables of the functions that are running

	globs     map[string][]string // nil for a pattern that was not expanded
	written   map[string]*word    // what the command has put in each file
	links     map[string][]string // where each link that it has made may lead
	untracked map[string]bool     // variables that change in ways which are not followed

	doubts
	// Arithmetic and declare expand a value once more, and so can run what was quoted: x='a[$(id)]'; echo $((x)).
	hasArithmetic, hasQuotedCommand bool
}

// doubts make the rest of a command less certain, from wherever one was met.
type doubts struct {
	hasReference bool // an assignment may set any variable
	hasOddGlobs  bool // a shell option changes what a pattern matches
	hasNewInput  bool // exec has replaced the shell's input
}

// script reads text that a shell runs.
func (r *reader) script(text word, from worlds) outcome {
	unread := outcome{ok: from, failed: from}
	if !text.known() || text.match > ofType {
		r.opaque("a script that is only known when it runs")
		return unread
	}
	if !r.spend(len(text.text) / 16) {
		return unread
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text.text), "")
	if err != nil {
		r.opaque("text that does not parse as bash")
		return unread
	}
	if r.mayBeMisread(text.text, file) {
		r.opaque("text that bash may read in another way")
	}
	r.findUntracked(file)
	return r.list(file.Stmts, from, stream{})
}

// spend counts work, and reports whether to go on.
func (r *reader) spend(steps int) bool {
	if r.steps += steps + 1; r.steps > mostSteps {
		r.giveUp(errTooHard)
	}
	return r.pastLimit == nil
}

func (r *reader) giveUp(why error) {
	if r.pastLimit == nil {
		r.pastLimit = why
	}
}

// enter goes one level deeper, and reports whether to go on. Each call needs a call of leave.
func (r *reader) enter() bool {
	if r.depth++; r.depth > MostDepth {
		r.giveUp(errTooDeep)
	}
	return r.spend(0)
}

func (r *reader) leave() { r.depth-- }

func (r *reader) add(part guard.Part) {
	key := fmt.Sprint(part.Kind, part.Effects, part.Computed) + strings.Join([]string{
		part.Path, part.Written, part.UsedBy, part.Program, part.Subcommand, part.Reason,
		strings.Join(part.Args, "\x00"), "", strings.Join(part.Flags, "\x00"),
	}, "\x00")
	if !r.spend(4+len(key)/16) || r.seen[key] {
		return
	}
	if r.seen[key], r.parts = true, append(r.parts, part); len(r.parts) > MostParts {
		r.giveUp(errTooMany)
	}
}

func (r *reader) opaque(reason string) { r.add(guard.Part{Kind: guard.Opaque, Reason: reason}) }
