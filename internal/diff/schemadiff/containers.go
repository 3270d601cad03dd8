package schemadiff

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

func (w *walk) arrays(path string, was, is *facets) {
	w.sizes(path, was, is, "Items", func(s *jsonschema.Schema) (least, most *int) { return s.MinItems, s.MaxItems })
	unique := func(s *jsonschema.Schema) []string {
		if s.UniqueItems {
			return []string{"have unique items"}
		}
		return nil
	}
	w.demands(path, was.gather(unique), is.gather(unique))
	positions := 0
	for _, s := range slices.Concat(was.schemas, is.schemas) {
		first, _ := schema.Items(s)
		positions = max(positions, len(first))
	}
	for i := range positions {
		w.compare(fmt.Sprintf("%s[%d]", path, i), was.item(i), is.item(i))
	}
	w.compare(path+"[]", was.item(positions), is.item(positions))
}

func (f *facets) item(i int) (schemas all) {
	for _, s := range f.schemas {
		if first, rest := schema.Items(s); i < len(first) {
			schemas = append(schemas, first[i])
		} else {
			schemas = append(schemas, sub(rest)...)
		}
	}
	return schemas
}

func (w *walk) objects(path string, was, is *facets) {
	w.sizes(path, was, is, "Properties", func(s *jsonschema.Schema) (least, most *int) { return s.MinProperties, s.MaxProperties })
	w.demands(path, was.gather(dependencies), is.gather(dependencies))
	declared := func(s *jsonschema.Schema) []string { return jsonvalue.Keys(s.Properties) }
	required := func(s *jsonschema.Schema) []string { return s.Required }
	wasDeclared, isDeclared := was.gather(declared), is.gather(declared)
	wasRequired, isRequired := was.gather(required), is.gather(required)
	removed, added := Without(wasDeclared, isDeclared), Without(isDeclared, wasDeclared)
	under := func(name string) string {
		if path == "" {
			return name
		}
		return path + "." + name
	}

	for _, name := range removed {
		w.add(under(name), Removed, "was removed")
	}
	for _, name := range added {
		if slices.Contains(isRequired, name) && !slices.Contains(wasRequired, name) {
			w.add(under(name), Narrower, "was added, and is required")
		} else if before := facetsOf(was.undeclared()); len(was.undeclared()) > 0 && before.types != 0 && before.types != jsonvalue.AnyType {
			w.compare(under(name), was.undeclared(), is.property(name)) // It could be sent before, with a schema.
		} else {
			w.add(under(name), Added, "was added")
			w.last().Open = before.types != 0
		}
	}
	for _, name := range Without(Without(isRequired, wasRequired), added) {
		w.add(under(name), Narrower, "is now required")
	}
	for _, name := range Without(Without(wasRequired, isRequired), removed) {
		w.add(under(name), Wider, "is no longer required")
	}
	// Plain properties go first, so that a recursive schema shows a change by its shortest path.
	var nested []string
	for _, name := range Without(isDeclared, added) {
		if slices.ContainsFunc(facetsOf(is.property(name)).schemas, nests) {
			nested = append(nested, name)
		} else {
			w.compare(under(name), was.property(name), is.property(name))
		}
	}
	for _, name := range nested {
		w.compare(under(name), was.property(name), is.property(name))
	}

	switch before, after := facetsOf(was.undeclared()).types == 0, facetsOf(is.undeclared()).types == 0; {
	case before && !after:
		w.add(path, Wider, "may now have undeclared properties")
	case after && !before:
		w.add(path, Narrower, "may no longer have undeclared properties")
	case !before:
		w.compare(under("*"), was.undeclared(), is.undeclared())
	}
}

func nests(s *jsonschema.Schema) bool {
	_, items := schema.Items(s)
	return len(s.Properties) > 0 || items != nil
}

// dependencies describes each property that another one requires, as a phrase that follows "must".
func dependencies(s *jsonschema.Schema) (demands []string) {
	add := func(name string, needs []string) {
		for _, need := range needs {
			demands = append(demands, fmt.Sprintf("have %s whenever it has %s", need, name))
		}
	}
	for name, needs := range s.DependentRequired {
		add(name, needs)
	}
	for name, dependency := range s.Dependencies {
		needs, _ := dependency.([]string)
		add(name, needs)
	}
	return demands
}

// property returns what holds for a declared property. A schema's
// additionalProperties holds for one that only another schema declares.
func (f *facets) property(name string) (schemas all) {
	for _, s := range f.schemas {
		if declared := s.Properties[name]; declared != nil {
			schemas = append(schemas, declared)
		} else {
			schemas = append(schemas, sub(s.AdditionalProperties)...)
		}
	}
	return schemas
}

func (f *facets) undeclared() (schemas all) {
	for _, s := range f.schemas {
		schemas = append(schemas, sub(s.AdditionalProperties)...)
	}
	if f.closed && len(schemas) == 0 {
		return sub(false)
	}
	return schemas
}
