package replay

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Facts belong to one session, and replay knows which tools the session calls later.
// If none of those reads a fact, a call's result need not be parsed nor its facts stored.

// toolsIgnoringFacts returns the tools that certainly read no fact. If Observe is set, it returns none, because the
// observer may look at any fact.
func (j *job) toolsIgnoringFacts() map[string]bool {
	names := map[string]bool{}
	for _, name := range j.ws.Names() {
		names[name] = j.Observe == nil && ignoresFacts(j.ws, name) && (j.base == nil || ignoresFacts(j.base, name))
	}
	return names
}

func ignoresFacts(ws *workspace.Workspace, name string) bool {
	versions := ws.Versions(name) // If there are none, the default contract may judge the call.
	return len(versions) > 0 && !slices.ContainsFunc(versions, func(tool *workspace.Tool) bool {
		return slices.ContainsFunc(tool.Expressions(), func(e *expr.Expr) bool { return e.ReadsVariable(graph.Facts) })
	})
}

// remembers reports whether the current call stores facts that a later call may read.
func (s *replayer) remembers(d *decide.Decision) bool { return s.keepFacts && len(d.Tool.Remember) > 0 }
