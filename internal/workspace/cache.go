package workspace

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// compiled caches the contracts that a load parsed and compiled, so that the next load need not do so again.
type compiled struct {
	files sync.Map // file name to parsedFile
	tools sync.Map // document to loadedTool

	// A contract also depends on these, so a change to either invalidates all of tools.
	matches   []*contract.Match
	approvals contract.Approvals
}

// Reload is LoadFS for an editor, which calls it on each keystroke. It reuses the unchanged contracts of earlier,
// which may be nil, and caches its own for the next call.
func Reload(earlier *Workspace, files fs.FS, dir string, configs []string) (*Workspace, source.Diagnostics) {
	r, reuse := &source.Reader{}, &reuse{before: &compiled{}, now: &compiled{}}
	if earlier != nil {
		reuse.before = earlier.compiled
	}
	w, problems := load(r, files, dir, settings.ReadOverlays(r, configs), reuse)
	w.compiled = reuse.now
	return w, problems
}

// reuse holds the cache of the previous load, and the one that this load fills. If it is nil, nothing is cached.
type reuse struct{ before, now *compiled }

func (u *reuse) parse(file *source.File) (parsed parsedFile) {
	if u != nil {
		defer func() { u.now.files.Store(file.Name, parsed) }()
		if kept, ok := u.before.files.Load(file.Name); ok && kept.(parsedFile).file.Text == file.Text {
			return kept.(parsedFile)
		}
	}
	documents, problems := source.Parse(file)
	return parsedFile{file, documents, problems}
}

// loading wraps load, so that it returns the cached result for a document that has not changed.
func (u *reuse) loading(w *Workspace, load func(*source.Node) loadedTool) func(*source.Node) loadedTool {
	if u == nil {
		return load
	}
	same := u.before.approvals == w.Settings.Approvals &&
		slices.EqualFunc(u.before.matches, w.Matches, func(a, b *contract.Match) bool { return a.Node == b.Node })
	if same {
		w.Matches = u.before.matches // The cached tools point to these.
	}
	u.now.matches, u.now.approvals = w.Matches, w.Settings.Approvals
	return func(document *source.Node) loadedTool {
		kept, ok := u.before.tools.Load(document)
		if !ok || !same {
			kept = load(document)
		}
		loaded := kept.(loadedTool)
		if !loaded.problems.HasErrors() && !loaded.tool.Input.ReadsFiles() && !loaded.tool.Output.ReadsFiles() {
			u.now.tools.Store(document, loaded)
		}
		loaded.tool = new(*loaded.tool) // It is copied because each load sets its Policy.
		return loaded
	}
}
