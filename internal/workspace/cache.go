package workspace

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// compiled is the work that a load did on contracts, which a later one need not repeat.
type compiled struct {
	files sync.Map // by name, a parsedFile
	tools sync.Map // by document, a loadedTool

	// Beside its own document, a contract is made from these.
	matches   []*contract.Match
	approvals contract.Approvals
}

// Reload is LoadFS for an editor, which calls it on each keystroke. It keeps its
// contracts for the next call, and takes those that have not changed from earlier, which may be nil.
func Reload(earlier *Workspace, files fs.FS, dir string, configs []string) (*Workspace, source.Diagnostics) {
	r, reuse := &source.Reader{}, &reuse{before: &compiled{}, now: &compiled{}}
	if earlier != nil {
		reuse.before = earlier.compiled
	}
	w, problems := load(r, files, dir, settings.ReadOverlays(r, configs), reuse)
	w.compiled = reuse.now
	return w, problems
}

// reuse joins a load to the one before. If it is nil, nothing is taken or kept.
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

// loading returns load, made to pass over a document that would give what it gave before.
func (u *reuse) loading(w *Workspace, load func(*source.Node) loadedTool) func(*source.Node) loadedTool {
	if u == nil {
		return load
	}
	same := u.before.approvals == w.Settings.Approvals &&
		slices.EqualFunc(u.before.matches, w.Matches, func(a, b *contract.Match) bool { return a.Node == b.Node })
	if same {
		w.Matches = u.before.matches // The kept tools point to these.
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
		loaded.tool = new(*loaded.tool) // Each load gives it policies of its own.
		return loaded
	}
}
