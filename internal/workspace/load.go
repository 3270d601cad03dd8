package workspace

import (
	"io/fs"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Load reads the workspace in a folder, with each of configs merged over its settings, and returns every problem in
// every file. It always returns a workspace, for lint to look at. If there are errors, only a gateway may decide
// calls with it, and only if it is Servable.
func Load(dir string, configs []string) (*Workspace, source.Diagnostics) {
	return LoadFS(Folder(dir), dir, configs)
}

// LoadFS is Load for files that need not be on disk, such as a git revision.
func LoadFS(files fs.FS, dir string, configs []string) (*Workspace, source.Diagnostics) {
	r := &source.Reader{}
	return load(r, files, dir, settings.ReadOverlays(r, configs), nil)
}

// WithOverlays loads the workspace again, with other --config files in place of its own.
func (w *Workspace) WithOverlays(overlays []*source.File) (*Workspace, source.Diagnostics) {
	return load(&source.Reader{}, w.Files, w.Dir, overlays, nil)
}

func load(r *source.Reader, files fs.FS, dir string, overlays []*source.File, reuse *reuse) (*Workspace, source.Diagnostics) {
	return loadKeeping(r, files, dir, overlays, reuse, kept{})
}

func loadKeeping(r *source.Reader, files fs.FS, dir string, overlays []*source.File, reuse *reuse, keep kept) (*Workspace, source.Diagnostics) {
	w := &Workspace{Dir: dir, Files: mount(files), Barred: map[string]Barred{}, kept: keep}
	w.digest = w.lazyDigest()

	// Problems that go to r stop everything; the others each withhold a tool.
	w.Settings = settings.Read(r, w.extend(r, ".", settings.Document(r, files, ".", overlays)), overlays)
	w.indexSettings(r)
	lock, lockProblems := LoadLock(files)
	w.Lock, r.Problems = lock, append(r.Problems, lockProblems...)
	toolProblems := w.loadContracts(r, reuse)
	if !w.unservable {
		w.checkSettings(r)
	}
	w.loadPolicies(r)
	w.Graph = graph.New(w.separateObserved(), w.Settings.Vars)
	r.Problems = slices.Concat(r.Problems, misplacedFiles(files), w.misplacedInPacks())
	w.checkDisabled(r)
	w.unservable = r.Problems.HasErrors()
	// If the workspace is in a newer format, the other problems are about keys that are in fact correct, so they are
	// left out.
	if at := slices.IndexFunc(r.Problems, func(d source.Diagnostic) bool { return d.Rule == "format-version" }); at >= 0 {
		return w, r.Problems[at : at+1]
	}
	return w, slices.Concat(r.Problems, toolProblems).Sorted()
}

func (w *Workspace) loadPolicies(r *source.Reader) {
	names, problems := w.List("policies", policyExtensions...)
	r.Problems = append(r.Problems, problems...)
	for _, name := range names {
		file, problems := source.ReadFile(w.Files, name)
		if r.Problems = append(r.Problems, problems...); file != nil {
			w.PolicyFiles = append(w.PolicyFiles, file)
		}
	}
	w.Policies, problems = policy.Parse(w.PolicyFiles)
	w.dropUnusedPackPolicies()
	w.Policies.Policies = append(w.Policies.Policies, w.kept.forbids...)
	r.Problems = slices.Concat(r.Problems, problems, w.compilePolicies())
}
