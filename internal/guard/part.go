// Package guard names the parts of a call. Cedar cannot ask "for every path", so a call
// is decided once for each of its parts, and the strictest answer wins.
package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Kind is what a part is.
type Kind int

// The kinds of part.
const (
	Path Kind = iota
	Command
	Opaque // something that cannot be read before it runs
)

// Effects is a set of things that are done to a path, or by a command.
type Effects uint8

// The effects.
const (
	Read Effects = 1 << iota
	Write
	Delete
	Send
	Recurse // the others apply to all that lies under the path
)

// EffectNames are the effects as policies see them, in the order of their bits.
var EffectNames = []string{"read", "write", "delete", "send", "recurse"}

// Has reports whether the set holds any of some effects.
func (e Effects) Has(some Effects) bool { return e&some != 0 }

// Names lists the effects.
func (e Effects) Names() (names []string) {
	for bit, name := range EffectNames {
		if e.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}

// Part is a path, a simple command, or something opaque.
type Part struct {
	Kind    Kind
	Effects Effects

	Path     string // cleaned
	Relative string // from the project's folder; empty if the path is not known to lie in it
	UsedBy   string // the program of which the path is an operand
	// Written is what to look up on a disk, where link/.. is not the folder that holds
	// the link. It is empty if the path is not fully known.
	Written string

	Program, Subcommand string
	Args, Flags         []string
	Computed            bool

	Reason string // why it is opaque
}

// Object returns the part as policies see it, in context.part.
func (p Part) Object() jsonvalue.Object {
	if p.Kind == Opaque {
		return jsonvalue.Object{"opaque": true}
	}
	object := jsonvalue.Object{"effects": jsonvalue.Strings(p.Effects.Names())}
	if p.Kind == Command {
		object["program"], object["subcommand"] = p.Program, p.Subcommand
		object["args"], object["flags"] = jsonvalue.Strings(p.Args), jsonvalue.Strings(p.Flags)
		if p.Computed {
			object["computed"] = true
		}
		return object
	}
	object["path"], object["name"] = p.Path, path.Base(p.Path)
	object["writes"], object["outside"] = p.Effects.Has(Write), p.Relative == ""
	if p.Relative != "" {
		object["relative"] = p.Relative
	}
	if p.UsedBy != "" {
		object["used_by"] = p.UsedBy
	}
	return object
}

// String names the part in a message.
func (p Part) String() string {
	switch p.Kind {
	case Opaque:
		return p.Reason
	case Command:
		return "the command " + strings.Join(slices.Concat([]string{p.Program}, p.Args[:min(len(p.Args), 4)]), " ")
	}
	return "the path " + p.Path
}
