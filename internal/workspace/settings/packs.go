package settings

import (
	"io/fs"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// inherited are the settings that a pack gives to a workspace which has no value of its own.
var inherited = []string{"vars", "default_contract"}

// ReadPack reads the settings of the pack in a folder.
func ReadPack(r *source.Reader, files fs.FS, dir string) *source.Node {
	document := Document(r, files, dir, nil)
	// The keys check and lint are allowed because a pack can also be checked as a workspace of its own.
	allowed := append([]string{"version", "extends", "check", "lint"}, inherited...)
	for _, field := range r.Fields(document) {
		if !slices.Contains(allowed, field.Name) {
			r.Fail(field.Pos, "pack", "a pack cannot set "+field.Name, "move it to the workspace's "+File)
		}
	}
	r.Fields(document.Get("vars"))
	return document
}

// Inherit returns settings with a pack's values where they have none. A map is filled in key by key.
func Inherit(own, pack *source.Node) *source.Node {
	merged := *own
	merged.Fields = slices.Clone(own.Fields)
	for _, field := range pack.Entries() {
		switch over := merged.Field(field.Name); {
		case !slices.Contains(inherited, field.Name):
		case over == nil:
			merged.Fields = append(merged.Fields, field)
		case over.Value.Absent():
			*over = field
		case over.Value.Is(source.Map):
			filled := *over.Value
			filled.Fields = slices.Concat(filled.Fields, slices.DeleteFunc(slices.Clone(field.Value.Entries()), func(entry source.Field) bool {
				return filled.Field(entry.Name) != nil
			}))
			over.Value = &filled
		}
	}
	return &merged
}
