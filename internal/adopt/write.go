package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/scaffold"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const (
	newSettings = `# yaml-language-server: $schema=schemas/dogwood.schema.json
version: 1
# Every call runs, and is recorded with what the rules would have done. Write enforce when they are ready.
mode: observe
`
	starterPolicy = `// This allows all that the server offers. Put narrower permits in its place; dogwood suggest drafts them.
@id("adopted-%[1]s")
permit (principal, action, resource) when { resource.upstream == "%[1]s" };
`
	starterRules = `# The client asks before a call as it always did. Remove this to have Dogwood ask before each write too.
match: {upstream: %q}
confirm: false
`
)

// writer changes a workspace, and can roll all its changes back.
type writer struct {
	ws       *workspace.Workspace // the workspace as it was before any change
	update   bool
	imported tools.Report
	undo     []func() error
}

func (w *writer) orRollBack(write func() error) error {
	err := write()
	if err != nil {
		for _, undo := range slices.Backward(w.undo) {
			err = errors.Join(err, undo())
		}
	}
	return err
}

// remember saves the contents of a file that is about to be written, for a rollback.
func (w *writer) remember(path string) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		w.created(path)
		return nil
	} else if err == nil {
		w.undo = append(w.undo, func() error { return source.ReplaceFile(path, old) })
	}
	return err
}

// created notes a new file. A rollback removes it, along with any folders that this leaves empty.
func (w *writer) created(path string) {
	w.undo = append(w.undo, func() error {
		if !exists(path) {
			return nil
		}
		err := os.Remove(path)
		for dir := filepath.Dir(path); !strings.HasPrefix(w.ws.Dir, dir) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return err
	})
}

func (w *writer) create(name, text string) error {
	path := filepath.Join(w.ws.Dir, name)
	err := source.CreateFile(path, []byte(text))
	if err == nil {
		w.created(path)
	} else if errors.Is(err, fs.ErrExist) {
		return nil // The user may have edited the existing file, so it is kept.
	}
	return err
}

// adopt imports the servers that the workspace lacks, with rules that let them work as they did.
func (w *writer) adopt(candidates []*candidate, isNew bool, options Options) error {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.known })
	if len(candidates) == 0 {
		return nil
	}
	if isNew {
		if err := w.create(settings.File, newSettings); err != nil {
			return err
		}
	}
	err := w.importAll(candidates)
	// If the team or a pack has already set confirm, the starter rules must not override it.
	decided := slices.ContainsFunc(w.ws.Matches, func(m *contract.Match) bool { return m.Node.Get("confirm") != nil })
	for _, c := range candidates {
		err = errors.Join(err, w.create("policies/adopted-"+c.Upstream+".cedar", fmt.Sprintf(starterPolicy, c.Upstream)))
		if !decided {
			err = errors.Join(err, w.create("contracts/adopted-"+c.Upstream+".yaml", fmt.Sprintf(starterRules, c.Upstream)))
		}
	}
	if err != nil {
		return err
	}
	if _, problems := workspace.Load(w.ws.Dir, options.Configs); problems.HasErrors() {
		return fmt.Errorf("the workspace would not load with these servers, so nothing was changed:\n%s", problems.Err().Error())
	}
	added, err := scaffold.Write(w.ws.Dir, options.Version)
	for _, name := range cmp.Or(added, new(scaffold.Result)).Created {
		w.created(filepath.Join(w.ws.Dir, name))
	}
	return err
}

func (w *writer) importAll(candidates []*candidate) error {
	w.imported.Summary = map[string]int{}
	if err := w.remember(filepath.Join(w.ws.Dir, settings.File)); err != nil {
		return err
	}
	prefixClashes(w.ws, candidates)
	for _, c := range candidates {
		if !c.known {
			if added, err := tools.AppendUpstream(w.ws.Dir, c.Upstream, c.upstream()); err != nil {
				return err
			} else if !added.Added {
				return fmt.Errorf("%s is written in a way that dogwood cannot edit; add this, and import the upstream's tools:\n%s", settings.File, added.YAML)
			}
		}
		report, err := tools.Import(w.ws.Dir, c.tools, tools.Options{Upstream: c.Upstream, Update: w.update})
		if report != nil {
			w.note(report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) note(report *tools.Report) {
	w.imported.Tools, w.imported.Warnings = append(w.imported.Tools, report.Tools...), append(w.imported.Warnings, report.Warnings...)
	for status, count := range report.Summary {
		w.imported.Summary[status] += count
	}
	for _, tool := range report.Tools {
		if tool.Status == tools.StatusAdded {
			w.created(filepath.Join(w.ws.Dir, tool.File))
		}
	}
}

// prefixClashes adds the server's name as a prefix to each tool whose name another server also uses.
func prefixClashes(ws *workspace.Workspace, candidates []*candidate) {
	owners := map[string][]string{}
	for _, tool := range ws.Tools {
		owners[tool.Name] = append(owners[tool.Name], tool.Upstream.Name)
	}
	for _, c := range candidates {
		for _, tool := range c.tools.Tools {
			owners[tool.Name] = append(owners[tool.Name], c.Upstream)
		}
	}
	for _, c := range candidates {
		for i := range c.tools.Tools {
			tool := &c.tools.Tools[i]
			for slices.ContainsFunc(owners[tool.Prefix+tool.Name], func(owner string) bool { return owner != c.Upstream }) {
				tool.Prefix += c.Upstream + "_"
			}
			owners[tool.Prefix+tool.Name] = append(owners[tool.Prefix+tool.Name], c.Upstream)
		}
	}
}
