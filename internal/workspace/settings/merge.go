package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// File is the name of a workspace's settings.
const File = "dogwood.yaml"

// misnamedSettings are common wrong names for the settings. They are looked for one by one, without listing the
// folder, because a gateway watches every folder that a load lists.
var misnamedSettings = []string{"dogwood.yml", "dogwood.yaml.txt", "Dogwood.yaml", "dogwood.YAML"}

// Load reads the settings alone, for commands that decide no call. It always returns settings, which may be just the
// defaults.
func Load(files fs.FS, configs []string) (*Settings, source.Diagnostics) {
	r := &source.Reader{}
	overlays := ReadOverlays(r, configs)
	settings := Read(r, Document(r, files, ".", overlays), overlays)
	return settings, r.Problems
}

// ReadOverlays reads the --config files.
func ReadOverlays(r *source.Reader, configs []string) (overlays []*source.File) {
	for _, config := range configs {
		file, problems := source.ReadPath(config)
		if r.Problems = append(r.Problems, problems...); file != nil {
			overlays = append(overlays, file)
		}
	}
	return overlays
}

// Document parses the settings in a folder, with each overlay merged over them.
func Document(r *source.Reader, files fs.FS, dir string, overlays []*source.File) *source.Node {
	var merged *source.Node
	add := func(file *source.File, problems source.Diagnostics) {
		for _, document := range documents(r, file, problems) {
			if version := r.Int(document.Get("version"), FormatVersion, 1); version > FormatVersion {
				r.Fail(document.Get("version").Pos, "format-version",
					fmt.Sprintf("the workspace is in format version %d, and this dogwood reads up to %d", version, FormatVersion), "upgrade dogwood")
				continue
			}
			merged = mergeOver(merged, document)
		}
	}
	if _, err := fs.Lstat(files, path.Join(dir, File)); !errors.Is(err, fs.ErrNotExist) {
		add(source.ReadFile(files, path.Join(dir, File)))
	} else {
		// Ignoring a misnamed file would silently drop its agents and budgets.
		for _, name := range misnamedSettings {
			name = path.Join(dir, name)
			if _, err := fs.Stat(files, name); err == nil {
				start := source.Position{File: &source.File{Name: name}, Line: 1, Column: 1}
				r.Fail(start, "file-name", "the settings are read from "+File, "rename the file to "+File)
			}
		}
	}
	for _, overlay := range overlays {
		add(overlay, nil)
	}
	return merged
}

// Read reads a document that was merged from the overlays.
func Read(r *source.Reader, merged *source.Node, overlays []*source.File) *Settings {
	settings := readSettings(r, merged)
	settings.Overlays = overlays
	return settings
}

// documents parses a file that was just read, and keeps the problems of both steps.
func documents(r *source.Reader, file *source.File, problems source.Diagnostics) []*source.Node {
	var parsed []*source.Node
	if file != nil {
		parsed, problems = source.Parse(file)
	}
	r.Problems = append(r.Problems, problems...)
	return parsed
}

// mergeOver merges maps by key, and lists of maps by name, id or tool. Any
// other value replaces the one under it.
func mergeOver(base, over *source.Node) *source.Node {
	switch {
	case base.Is(source.Map) && over.Is(source.Map):
		merged := &source.Node{Kind: source.Map, Pos: base.Pos, Fields: slices.Clone(base.Fields)}
		for _, field := range over.Fields {
			if under := merged.Field(field.Name); under != nil {
				under.Value = mergeOver(under.Value, field.Value)
			} else {
				merged.Fields = append(merged.Fields, field)
			}
		}
		return merged
	case base.Is(source.List) && over.Is(source.List) && allNamed(base) && allNamed(over):
		merged := &source.Node{Kind: source.List, Pos: base.Pos, Items: slices.Clone(base.Items)}
		for _, item := range over.Items {
			at := slices.IndexFunc(base.Items, func(under *source.Node) bool { return itemName(under) == itemName(item) })
			if at >= 0 {
				merged.Items[at] = mergeOver(merged.Items[at], item)
			} else {
				merged.Items = append(merged.Items, item)
			}
		}
		return merged
	}
	return over
}

func itemName(item *source.Node) string {
	for _, key := range []string{"name", "id", "tool"} {
		if name := item.Get(key); !name.Absent() {
			return key + "=" + name.Text
		}
	}
	return ""
}

func allNamed(list *source.Node) bool {
	return len(list.Items) > 0 && !slices.ContainsFunc(list.Items, func(item *source.Node) bool { return itemName(item) == "" })
}
