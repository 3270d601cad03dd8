// Package guard names the parts of a call. Cedar cannot ask "for every path", so a call
// is decided once for each of its parts, and the strictest answer wins.
package guard

import (
	"path"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Part is one of a call's paths.
type Part struct {
	Path   string // cleaned
	Writes bool
}

// Object returns the part as policies see it, in context.part.
func (p Part) Object() jsonvalue.Object {
	return jsonvalue.Object{"path": p.Path, "name": path.Base(p.Path), "writes": p.Writes}
}

// String names the part in a message.
func (p Part) String() string { return "the path " + p.Path }
