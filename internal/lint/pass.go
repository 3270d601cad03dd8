package lint

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// subject is a workspace with what several rules need to know of it. Rules run
// side by side, and only read it.
type subject struct {
	*workspace.Workspace
	all   []*tool
	names []string
	live  *Live

	// A name that seems unknown may be in a file that did not load.
	brokenContracts, brokenPolicies, brokenSettings bool
}

// tool is one version of a tool.
type tool struct {
	*workspace.Tool
	words         []string // of its name
	input, output []*subschema
	latest        bool
	served        bool // to some agent
	retired       bool // published, superseded and served to no agent, so warnings about it cannot be acted on
}

func newSubject(ws *workspace.Workspace, loadProblems source.Diagnostics, live *Live) *subject {
	s := &subject{Workspace: ws, names: ws.Written().Names(), live: live}
	for _, problem := range loadProblems {
		switch folder, _, _ := strings.Cut(problem.File, "/"); {
		case problem.Severity != source.Error:
		case folder == "contracts":
			s.brokenContracts = true
		case folder == "policies":
			s.brokenPolicies = true
		default:
			s.brokenSettings = true
		}
	}
	s.brokenContracts = s.brokenContracts || len(ws.Withheld) > 0
	agents := s.AgentIDs()
	for i, loaded := range ws.Tools {
		t := &tool{Tool: loaded, words: words(loaded.Name), input: subschemasOf(loaded.Input), output: subschemasOf(loaded.Output)}
		t.latest = i+1 == len(ws.Tools) || ws.Tools[i+1].Name != t.Name
		t.served = slices.ContainsFunc(agents, func(agent string) bool { return slices.Contains(ws.Served(agent, t.Name), loaded) })
		t.retired = !t.latest && !t.served && ws.Lock.Published[t.ID()] != ""
		s.all = append(s.all, t)
	}
	return s
}

// key returns the place of one of the tool's keys.
func (t *tool) key(name string) source.Position {
	if field := t.Node.Field(name); field != nil {
		return field.Pos
	}
	return t.Pos()
}

// pass is one rule's run over a workspace.
type pass struct {
	*subject
	rule     Rule
	findings source.Diagnostics
	guesses  int
}

// tools yields the contracts that the rule applies to.
func (p *pass) tools() iter.Seq[*tool] {
	return func(yield func(*tool) bool) {
		for _, t := range p.all {
			if t.BuiltIn == "" && p.appliesTo(t) && !yield(t) {
				return
			}
		}
	}
}

func (p *pass) appliesTo(t *tool) bool {
	return !slices.Contains(t.LintDisable, p.rule.ID) && (!t.retired || p.rule.Severity == source.Error)
}

// eachTool makes a rule's check out of one that looks at a single contract.
func eachTool(check func(*pass, *tool)) func(*pass) {
	return func(p *pass) {
		for t := range p.tools() {
			check(p, t)
		}
	}
}

// eachArgument makes a rule's check out of one that looks at a single argument, at any depth.
func eachArgument(check func(*pass, *tool, *subschema)) func(*pass) {
	return eachTool(func(p *pass, t *tool) {
		for _, at := range t.input {
			if at.declares() {
				check(p, t, at)
			}
		}
	})
}

func (p *pass) report(at source.Position, message, fix string) {
	p.reportAs(p.rule.Severity, at, message, fix)
}

func (p *pass) reportAs(severity source.Severity, at source.Position, message, fix string) {
	finding := at.Error(p.rule.ID, message, fix)
	finding.Severity = severity
	p.findings = append(p.findings, finding)
}

// nearest is source.Nearest for the first findings only. Each guess reads every
// known name, and a large workspace may repeat a mistake in every contract.
func (p *pass) nearest(name string, known []string) string {
	const budget = 100_000
	if p.guesses > budget {
		return ""
	}
	p.guesses += len(known)
	return source.Nearest(name, known)
}

// suggest returns the fix for an unknown name. It offers the nearest known name, or returns
// otherwise if none is near.
func (p *pass) suggest(name string, known []string, otherwise string) string {
	if nearest := p.nearest(name, known); nearest != "" {
		return "write " + nearest
	}
	return otherwise
}

// positionOf returns the position of part within a text that starts at start. It returns start if the file does not
// have part literally, as when the text is escaped or folded.
func positionOf(start source.Position, text, part string) source.Position {
	part, _, _ = strings.Cut(part, "\n")
	remaining := 2 * len(text) // Allows for indentation.
	for at := start; remaining > 0 && part != "" && at.File != nil; at.Line, at.Column = at.Line+1, 1 {
		line := at.File.Line(at.Line)
		for range at.Column - 1 {
			_, size := utf8.DecodeRuneInString(line)
			line = line[size:]
		}
		if before, _, found := strings.Cut(line[:min(len(line), remaining+len(part))], part); found {
			at.Column += utf8.RuneCountInString(before)
			return at
		}
		remaining -= len(strings.TrimSpace(line)) + 1
	}
	return start
}
