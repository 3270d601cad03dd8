package guard

import "slices"

// Type is the type of an attribute.
type Type int

// The types of attribute.
const (
	String Type = iota
	Boolean
	Strings // a set
)

// Attribute is one field of Part.Object.
type Attribute struct {
	Name  string
	Type  Type
	Kinds []Kind // the kinds of part that have it
	// Sometimes is set if a part of those kinds may lack it.
	Sometimes bool
}

// Attributes lists every field of Part.Object.
var Attributes = []Attribute{
	{"path", String, []Kind{Path}, false},
	{"name", String, []Kind{Path}, false},
	{"writes", Boolean, []Kind{Path}, false},
	{"outside", Boolean, []Kind{Path}, false},
	{"relative", String, []Kind{Path}, true},
	{"used_by", String, []Kind{Path}, true},
	{"effects", Strings, []Kind{Path, Command}, false},
	{"program", String, []Kind{Command}, false},
	{"subcommand", String, []Kind{Command}, false},
	{"args", Strings, []Kind{Command}, false},
	{"flags", Strings, []Kind{Command}, false},
	{"computed", Boolean, []Kind{Command}, true},
	{"opaque", Boolean, []Kind{Opaque}, false},
}

// Implies names the other attributes that a part is sure to have if it has this one.
func (a Attribute) Implies() (names []string) {
	for _, other := range Attributes {
		lacks := func(kind Kind) bool { return !slices.Contains(other.Kinds, kind) }
		if other.Name != a.Name && !other.Sometimes && !slices.ContainsFunc(a.Kinds, lacks) {
			names = append(names, other.Name)
		}
	}
	return names
}
