package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// needs lists the parts of a request that some rules mention.
type needs struct {
	context, principal selection
	tags               bool
}

// selection is a tree of the mentioned parts of a value. A node that has no fields and is not whole
// is only tested with `has`.
type selection struct {
	name   string
	whole  bool
	fields []*selection
}

// add notes all that a specialised expression mentions.
func (n *needs) add(e *Expr) {
	subject := e
	if e.Op == OpHas {
		subject = e.Args[0]
	}
	root, path := subject.Path()
	var at *selection
	switch root {
	case "context":
		at = &n.context
	case "principal":
		at = &n.principal
	default:
		n.tags = n.tags || e.Op == OpHasTag || e.Op == OpGetTag
		for _, arg := range e.Args {
			n.add(arg)
		}
		return
	}
	for _, name := range path {
		at = at.field(name)
	}
	if e.Op == OpHas {
		at.field(e.Name)
	} else {
		at.whole = true
	}
}

func (s *selection) find(name string) *selection {
	for _, field := range s.fields {
		if field.name == name {
			return field
		}
	}
	return nil
}

func (s *selection) field(name string) *selection {
	field := s.find(name)
	if field == nil {
		field = &selection{name: name}
		s.fields = append(s.fields, field)
	}
	return field
}

// paths returns the path of each leaf of the selection, after prefix.
func (s *selection) paths(prefix []string) [][]string {
	if s.whole || len(s.fields) == 0 && len(prefix) > 0 {
		return [][]string{prefix}
	}
	var paths [][]string
	for _, field := range s.fields {
		paths = append(paths, field.paths(slices.Concat(prefix, []string{field.name}))...)
	}
	return slices.Clip(paths)
}

// mentions reports whether the selection takes in the value at a path.
func (s *selection) mentions(steps []string) bool {
	for _, name := range steps {
		if s.whole {
			break
		}
		if s = s.find(name); s == nil {
			return false
		}
	}
	return true
}

// record converts the selected parts of an object.
func (s *selection) record(object jsonvalue.Object, typ *Type) (types.Record, *badValue) {
	if s.whole {
		return convertRecord(object, typ)
	}
	fields := make(types.RecordMap, len(s.fields))
	for _, field := range s.fields {
		attribute, declared := typ.Attributes[field.name]
		value := attribute.valueOr(object[field.name])
		var bad *badValue
		switch inner, isObject := value.(jsonvalue.Object); {
		case !declared:
		case value == nil:
			bad = absent(typ, attribute)
		case field.whole || len(field.fields) > 0 && !isObject:
			fields[types.String(field.name)], bad = convert(value, attribute.Type)
		case len(field.fields) > 0:
			fields[types.String(field.name)], bad = field.record(inner, attribute.Type)
		default:
			fields[types.String(field.name)] = types.True
		}
		if bad != nil {
			return types.Record{}, bad.under(field.name)
		}
	}
	return types.NewRecord(fields), nil
}
