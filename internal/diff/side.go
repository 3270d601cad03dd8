package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// side is one of the two workspaces, with indexes of what reads what.
type side struct {
	*workspace.Workspace
	tokens    map[*policy.Policy][]string
	meanings  map[*policy.Policy]string
	byMeaning map[string][]*policy.Policy
	reach     func() map[*policy.Policy][]string // the names of the tools that each can apply to
	readers   func() map[variable][]string       // the names of the tools whose decisions read each
}

// variable is a fact or a var. Without a name, it is all facts or all vars.
type variable struct{ root, name string }

func newSide(ws *workspace.Workspace) *side {
	s := &side{Workspace: ws, tokens: map[*policy.Policy][]string{}, meanings: map[*policy.Policy]string{}, byMeaning: map[string][]*policy.Policy{}}
	for _, p := range ws.Policies.Policies {
		s.tokens[p] = p.Tokens()
		text := strings.Join(s.tokens[p], " ")
		if p.Confirm {
			text = confirmMark + text
		}
		s.meanings[p], s.byMeaning[text] = text, append(s.byMeaning[text], p)
	}
	s.reach, s.readers = sync.OnceValue(s.indexReach), sync.OnceValue(s.indexReaders)
	return s
}

const confirmMark = "@confirm "

func (s *side) indexReach() map[*policy.Policy][]string {
	reach := map[*policy.Policy][]string{}
	for _, tool := range s.Tools {
		for _, p := range analysis.Applicable(tool.Policy) {
			reach[p] = append(reach[p], tool.Name)
		}
	}
	return reach
}

func (s *side) indexReaders() map[variable][]string {
	readers := map[variable][]string{}
	for _, tool := range s.Tools {
		for _, e := range deciding(tool.Contract) {
			for _, read := range e.Reads {
				v := variable{read.Variable, firstField(read)}
				readers[v] = append(readers[v], tool.Name)
			}
		}
	}
	for p, tokens := range s.tokens {
		for i, token := range tokens {
			if strings.Trim(token, `"`) != "vars" {
				continue
			}
			v := variable{root: "vars"}
			if i+2 < len(tokens) && tokens[i+1] == "." {
				v.name = tokens[i+2]
			}
			readers[v] = append(readers[v], s.reach()[p]...)
		}
	}
	return readers
}

// deciding returns a contract's expressions, less those that only choose a mock.
func deciding(c *contract.Contract) []*expr.Expr {
	return slices.DeleteFunc(c.Expressions(), func(e *expr.Expr) bool {
		return slices.ContainsFunc(c.Mocks, func(mock *contract.Mock) bool { return mock.When == e })
	})
}

// firstField is the field of its variable that a reference reads, or "" if it could be any.
func firstField(read expr.Reference) string {
	if read.Computed || len(read.Fields) == 0 {
		return ""
	}
	return read.Fields[0]
}

// readersOf returns the tools whose decisions can depend on a fact or a var, on either side.
func (c *comparison) readersOf(root, name string) []string {
	one, all := variable{root, name}, variable{root: root}
	return asSet(slices.Concat(c.base.readers()[one], c.base.readers()[all], c.head.readers()[one], c.head.readers()[all]))
}

// readsArgument reports whether a check or a policy can depend on an argument, on
// either side: a schema can settle a `has`, and so take a policy off the tool.
func (p pair) readsArgument(name string) bool {
	return p.base.readsArgument(p.was, name) || p.head.readsArgument(p.is, name)
}

func (s *side) readsArgument(tool *workspace.Tool, name string) bool {
	return tool.SQL != nil && tool.SQL.Argument == name ||
		slices.ContainsFunc(deciding(tool.Contract), func(e *expr.Expr) bool { return readsArgument(e, name) }) ||
		slices.ContainsFunc(analysis.Applicable(tool.Policy), func(p *policy.Policy) bool { return s.mentions(p, name) })
}

// seers returns the expressions that an argument reaches: the tool's own that read it,
// and those of any tool that read a fact that it goes into, directly or through other facts.
func (s *side) seers(tool *workspace.Tool, argument string) (found []*expr.Expr) {
	var facts []string
	visit := func(tool *workspace.Tool, sees func(*expr.Expr) bool) {
		found = append(found, slices.DeleteFunc(deciding(tool.Contract), func(e *expr.Expr) bool { return !sees(e) })...)
		for _, memory := range tool.Remember {
			if memory.Value != nil && sees(memory.Value) && !slices.Contains(facts, memory.Fact) {
				facts = append(facts, memory.Fact)
			}
		}
	}
	visit(tool, func(e *expr.Expr) bool { return readsArgument(e, argument) })
	for i := 0; i < len(facts); i++ {
		for _, name := range asSet(slices.Concat(s.readers()[variable{"facts", facts[i]}], s.readers()[variable{root: "facts"}])) {
			for _, reader := range s.Versions(name) {
				visit(reader, func(e *expr.Expr) bool { return e.ReadsFact(facts[i]) })
			}
		}
	}
	return found
}

func readsArgument(e *expr.Expr, name string) bool {
	return slices.ContainsFunc(e.Reads, func(read expr.Reference) bool {
		return read.Variable == "args" && (firstField(read) == "" || firstField(read) == name)
	})
}

// mentions reports whether a policy has a name among its words or strings, other than
// as an attribute of the principal or the resource.
func (s *side) mentions(p *policy.Policy, name string) bool {
	tokens := s.tokens[p]
	for i, token := range tokens {
		if strings.Trim(token, `"`) != name {
			continue
		}
		root := i
		for root >= 2 && tokens[root-1] == "." {
			root -= 2
		}
		// After has, such a word is itself the name of an argument.
		if root == i || tokens[root] != "principal" && tokens[root] != "resource" || tokens[root-1] == "has" {
			return true
		}
	}
	return false
}
