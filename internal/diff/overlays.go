package diff

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const configKind = "config"

// lackedOverlays reports the --config files that the base lacks. Such a file may replace a stricter one with
// another name, and diff cannot know that.
func (c *comparison) lackedOverlays() {
	var deciding []string
	for path, v := range settingKeys.values(c.head.Settings.Node) {
		if !v.judge.inert {
			deciding = append(deciding, path+"="+canonical(v.node))
		}
	}
	for _, config := range c.base.LackedConfigs {
		message := "the base has no " + overlayName(c.head.Dir, config) + ", so this --config file is not compared with one that it replaces"
		subject{comparison: c, kind: configKind}.add(baseMissing, message, overlayName(c.head.Dir, config), asSet(deciding))
	}
}

// bindOverlays adds the names of the edited --config files to the id of each failing change that depends on their
// edits. If head does not load without those edits, every failing change depends on them.
func (c *comparison) bindOverlays() {
	edited := c.editedOverlays()
	if len(edited) == 0 {
		return
	}
	shared := map[string]bool{}
	if unedited, problems := c.head.WithOverlays(c.base.Settings.Overlays); !problems.HasErrors() {
		for _, change := range compare(c.base, unedited).changes {
			shared[change.ID] = change.Kind != configKind
		}
	}
	for _, change := range c.changes {
		if change.Severity.gates() && !shared[change.ID] {
			change.identify(append([]string{change.ID}, edited...)...)
			change.Overlays = edited
		}
	}
}

// unpassedOverlays applies to a run without --config. It compares each edited overlay file that lies beside
// dogwood.yaml. The changes get the same ids as in a run with that one file as --config.
func (c *comparison) unpassedOverlays() {
	if len(c.head.Settings.Overlays) > 0 {
		return
	}
	top, _ := fs.ReadDir(c.head.Files, ".")
	for _, entry := range top {
		name := entry.Name()
		was, is := overlayIn(c.base, name), overlayIn(c.head, name)
		if was == nil || is == nil || slices.Equal(contents(was), contents(is)) {
			continue
		}
		is.Name = filepath.Join(c.head.Dir, name)
		base, baseProblems := c.base.WithOverlays([]*source.File{was})
		head, headProblems := c.head.WithOverlays([]*source.File{is})
		if baseProblems.HasErrors() || headProblems.HasErrors() {
			subject{comparison: c, kind: configKind}.add(unlisted, name+" changed, and does not load by itself, so it cannot be compared", name, contents(was), contents(is))
			continue
		}
		with := compare(base, head)
		with.bindOverlays()
		for _, change := range with.changes {
			if change.File == is.Name {
				change.File = name
			}
			if len(change.Overlays) > 0 {
				c.changes = append(c.changes, change)
			}
		}
	}
}

// overlayIn returns a YAML file that holds settings and nothing else; nil for any other.
func overlayIn(ws *workspace.Workspace, name string) *source.File {
	if extension := strings.ToLower(filepath.Ext(name)); name == settings.File || extension != ".yaml" && extension != ".yml" {
		return nil
	}
	file, _ := source.ReadFile(ws.Files, name)
	if file == nil {
		return nil
	}
	documents, problems := source.Parse(file)
	isOther := func(field source.Field) bool {
		_, listed := settingKeys.judges[field.Name]
		return !listed && !settingKeys.parents[field.Name] && !strings.HasPrefix(field.Name, "x-")
	}
	if len(problems) > 0 || slices.ContainsFunc(documents, func(n *source.Node) bool { return len(n.Items) > 0 || slices.ContainsFunc(n.Fields, isOther) }) {
		return nil
	}
	return file
}

// editedOverlays names the --config files that are new or say something else. The
// base has its copies in the same order, less those that it lacks.
func (c *comparison) editedOverlays() (names []string) {
	was := c.base.Settings.Overlays
	for _, is := range c.head.Settings.Overlays {
		same := false
		if len(was) > 0 && !slices.Contains(c.base.LackedConfigs, is.Name) {
			same, was = slices.Equal(contents(was[0]), contents(is)), was[1:]
		}
		if !same {
			names = append(names, overlayName(c.head.Dir, is.Name))
		}
	}
	return names
}

func contents(file *source.File) (values []string) {
	documents, _ := source.Parse(file) // Both sides have loaded.
	for _, document := range documents {
		values = append(values, canonical(document))
	}
	return values
}

// overlayName is the same on every machine: a file's path from the workspace, or
// its bare name if it is outside the repository.
func overlayName(dir, config string) string {
	resolve := func(folder string) string {
		folder, _ = filepath.Abs(folder)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			return resolved
		}
		return folder
	}
	dir, config = resolve(dir), filepath.Join(resolve(filepath.Dir(config)), filepath.Base(config))
	fromTop, _ := filepath.Rel(gitfs.RepositoryTop(dir), config)
	if name, err := filepath.Rel(dir, config); err == nil && filepath.IsLocal(fromTop) {
		return filepath.ToSlash(name)
	}
	return filepath.Base(config)
}
