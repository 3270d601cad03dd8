package prove

import (
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// The two claims that a proof can make of the calls that its permit describes.
const (
	Never  = "never"
	Always = "always"
)

// proof is one entry of a test file's proofs.
type proof struct {
	name     string
	pos      source.Position
	claim    string
	agents   []string          // those that its permit names
	programs []*policy.Program // its permit, for each of the workspace's tools
}

func readProof(r *source.Reader, ws *workspace.Workspace, n *source.Node) *proof {
	if !r.Map(n, "name", Never, Always) {
		return nil
	}
	r.Require(n, "name")
	p := &proof{name: r.String(n.Get("name")), pos: n.Pos, claim: Never}
	if (n.Field(Never) == nil) == (n.Field(Always) == nil) {
		r.Fail(n.Pos, "invalid-value", "a proof takes exactly one of never and always", "write never: and then a permit that describes the calls meant")
		return nil
	}
	if n.Field(Always) != nil {
		p.claim = Always
	}
	permit := n.Get(p.claim)
	if !permit.Is(source.String) {
		r.Fail(n.Field(p.claim).Pos, "invalid-value", p.claim+" takes the text of a Cedar permit", "write "+p.claim+": | and the permit on the lines below")
		return nil
	}
	for _, problem := range p.compile(ws, permit.Text) {
		r.Problems = append(r.Problems, relocate(problem, permit))
	}
	return p
}

func (p *proof) compile(ws *workspace.Workspace, text string) source.Diagnostics {
	file := &source.File{Name: p.pos.File.Name, Text: text}
	set, problems := policy.Parse([]*source.File{file})
	if len(set.Policies)+len(problems) == 0 {
		problems = append(problems, file.At(0).Error("invalid-value", "the proof has no permit", "write permit (principal, action, resource) when { ... };"))
	}
	for _, written := range set.Policies {
		if written.Forbid {
			problems = append(problems, written.Pos.Error("invalid-value", "a proof describes calls with a permit, not a forbid", "write permit; never says that they are refused"))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	p.agents = analysis.NamedAgents(set)

	// A call of a tool that the agent lacks is refused, which a claim must take in.
	env := ws.PolicyEnvironment()
	env.Serves = nil
	if p.programs, problems = set.Compile(env); len(problems) > 0 && p.claim == Never {
		// Such calls cannot refute never, so its permit need not fit their tools.
		p.programs, problems = set.Compile(ws.PolicyEnvironment())
	}
	return problems
}

// relocate moves a problem in a permit's own text to where the YAML file has it.
func relocate(problem source.Diagnostic, permit *source.Node) source.Diagnostic {
	at := permit.Pos
	// The text starts on the key's line, or for a block on the next.
	for line := at.Line + problem.Line - 1; line <= permit.Pos.Line+problem.Line && problem.SourceLine != ""; line++ {
		if before, _, found := strings.Cut(at.File.Line(line), problem.SourceLine); found {
			at.Line, at.Column = line, utf8.RuneCountInString(before)+problem.Column
		}
	}
	moved := at.Error(problem.Rule, problem.Message, problem.Fix)
	if at != permit.Pos {
		moved.Width = problem.Width
	}
	return moved
}
