package diff

import (
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
)

const configKind = "config"

// lackedOverlays reports the --config files that the base lacks. One may take the place
// of a stricter file of another name, which is not known here.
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

// bindOverlays puts the names of the edited --config files into each failing change
// that would not be the same without those edits. If head does not load without
// them, that is every one.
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
