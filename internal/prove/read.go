package prove

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// The kinds of claim, as a proof's keys.
const (
	Never      = "never"
	Always     = "always"
	Total      = "total"
	Order      = "order"
	NeverAfter = "never_after"
)

var claimKeys = []string{Never, Always, Total, Order, NeverAfter}

// reader reads the entries of test files' proofs.
type reader struct {
	source.Reader
	ws          *workspace.Workspace
	expressions expr.Compiler
}

// claim reads one proof. It returns nil only after it has reported a problem.
func (r *reader) claim(n *source.Node) claim {
	if !r.Map(n, append([]string{"name"}, claimKeys...)...) {
		return nil
	}
	r.Require(n, "name")
	keys := slices.DeleteFunc(slices.Clone(claimKeys), func(key string) bool { return n.Field(key) == nil })
	if len(keys) != 1 {
		r.Fail(n.Pos, "invalid-value", "a proof takes exactly one of "+strings.Join(claimKeys, ", "), "write never: and then a permit that describes the calls meant")
		return nil
	}
	key, body := keys[0], n.Get(keys[0])
	switch {
	case !r.Require(n, key):
		return nil
	case key == Total:
		return r.total(body)
	case key == Order:
		return r.order(body)
	case key == NeverAfter:
		return r.neverAfter(body)
	case !body.Is(source.String):
		r.Fail(n.Field(key).Pos, "invalid-value", key+" takes the text of a Cedar permit", "write "+key+": | and the permit on the lines below")
		return nil
	}
	c := &callClaim{always: key == Always, permits: map[*workspace.Tool]*policy.Program{}}
	for _, problem := range c.compile(r.ws, &source.File{Name: n.Pos.File.Name, Text: body.Text}) {
		r.Problems = append(r.Problems, relocate(problem, body))
	}
	return c
}

func (c *callClaim) compile(ws *workspace.Workspace, file *source.File) source.Diagnostics {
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
	c.agents = analysis.NamedAgents(set)

	// A call of a tool that the agent lacks is refused, which a claim must take in.
	env := ws.PolicyEnvironment()
	env.Serves = nil
	programs, problems := set.Compile(env)
	if len(problems) > 0 && !c.always {
		// Such calls cannot refute never, so its permit need not fit their tools.
		programs, problems = set.Compile(ws.PolicyEnvironment())
	}
	for i, tool := range ws.Tools {
		c.permits[tool] = programs[i]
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
