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

// toolsIgnoringFacts names the tools that certainly read no fact. It names none
// for an observer, who can look at any.
func (j *job) toolsIgnoringFacts() map[string]bool {
	names := map[string]bool{}
	for _, name := range j.ws.Names() {
		names[name] = j.Observe == nil && ignoresFacts(j.ws, name) && (j.base == nil || ignoresFacts(j.base, name))
	}
	return names
}

func ignoresFacts(ws *workspace.Workspace, name string) bool {
	versions := ws.Versions(name) // Without any, the default contract may judge the call.
	return len(versions) > 0 && !slices.ContainsFunc(versions, func(tool *workspace.Tool) bool {
		return slices.ContainsFunc(tool.Expressions(), func(e *expr.Expr) bool { return e.ReadsVariable(graph.Facts) })
	})
}

// remembers reports whether the call at hand stores facts that a later one may read.
func (s *replayer) remembers(d *decide.Decision) bool { return s.keepFacts && len(d.Tool.Remember) > 0 }
