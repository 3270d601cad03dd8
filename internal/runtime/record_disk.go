package runtime

import (
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// recordDisk records the links and globs that were resolved for a call, so that replay needs no file system.
func recordDisk(r *trace.Record, d *decide.Decision) {
	if !d.AskedDisk {
		return
	}
	r.Definitions = maps.Clone(r.Definitions)
	for _, name := range graph.DiskArguments(d.Tool.Contract) {
		r.Definitions[name] = graph.Followed
	}
	if !d.Workspace.SharesDisk(d.Tool) {
		r.Definitions[graph.Disk] = graph.Followed
	}
	var paths []string
	for written, followed := range d.RealPaths {
		paths = append(paths, written, followed)
	}
	for pattern, matches := range d.Globs {
		paths = append(append(paths, pattern), matches...)
	}
	// The resolved form of a masked path would reveal the path.
	if slices.ContainsFunc(paths, func(path string) bool { return decide.PartsAreMasked(d) || decide.Scrub(d, path) != path }) {
		r.NameMasked(trace.InRealPaths, jsonvalue.Places{{}})
		return
	}
	if r.RealPaths = d.RealPaths; d.Globs != nil {
		globs := jsonvalue.Object{}
		for pattern, matches := range d.Globs {
			globs[pattern] = jsonvalue.Strings(matches)
		}
		r.Globs = jsonvalue.Encode(globs)
	}
}
