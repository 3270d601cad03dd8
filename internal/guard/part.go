// Package guard names the parts of a call. Cedar cannot ask "for every path", so a call
// is decided once for each of its parts, and the strictest answer wins.
package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Part is a path, one simple command, or something that cannot be read before it runs.
type Part struct {
	Path   string // cleaned
	Writes bool

	Program     string // without its folder
	Subcommand  string
	Args, Flags []string
	Computed    bool // an operand is known only when the command runs

	Opaque bool
}

// Object returns the part as policies see it, in context.part.
func (p Part) Object() jsonvalue.Object {
	switch {
	case p.Opaque:
		return jsonvalue.Object{"opaque": true}
	case p.Program == "":
		return jsonvalue.Object{"path": p.Path, "name": path.Base(p.Path), "writes": p.Writes}
	}
	return jsonvalue.Object{
		"program": p.Program, "subcommand": p.Subcommand, "args": jsonvalue.Strings(p.Args), "flags": jsonvalue.Strings(p.Flags), "computed": p.Computed,
	}
}

// String names the part in a message.
func (p Part) String() string {
	switch {
	case p.Opaque:
		return "a part that cannot be read before it runs"
	case p.Program == "":
		return "the path " + p.Path
	}
	return "the command " + strings.Join(slices.Concat([]string{p.Program}, p.Flags, p.Args), " ")
}
