package contract

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// PathsIn returns the file paths in a call's arguments, in order and each once.
func (c *Contract) PathsIn(args jsonvalue.Object) (paths []string) {
	c.EditPaths(args, func(path string) string {
		paths = append(paths, path)
		return path
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// EditPaths replaces each file path in a call's arguments, in place.
func (c *Contract) EditPaths(args jsonvalue.Object, edit func(string) string) {
	for _, path := range c.Paths {
		editAt(args, path.Names, edit)
	}
}

// editAt applies edit to the strings at a path. It writes only values that change, because a caller that only reads
// may share the arguments with other goroutines.
func editAt(value any, names []string, edit func(string) string) (edited string, changed bool) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if edited, changed := editAt(item, names, edit); changed {
				value[i] = edited
			}
		}
	case jsonvalue.Object:
		if len(names) > 0 {
			if edited, changed := editAt(value[names[0]], names[1:], edit); changed {
				value[names[0]] = edited
			}
		}
	case string:
		if len(names) == 0 && value != "" {
			edited = edit(value)
			return edited, edited != value
		}
	}
	return "", false
}

// HasParts reports whether the tool's calls are decided once for each of their parts.
func (c *Contract) HasParts() bool { return len(c.Paths) > 0 || c.Shell != nil }

// PartArguments returns the names of the top-level arguments that a call's parts come from.
func (c *Contract) PartArguments() (names []string) {
	for _, path := range c.Paths {
		names = append(names, path.Names[0])
	}
	if c.Shell != nil {
		names = append(names, c.Shell.Argument)
	}
	return names
}

// Path is the dotted path of an argument that holds file paths. At a list, it applies to every item.
type Path struct {
	Names []string
	Node  *source.Node
}
