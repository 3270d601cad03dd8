package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// maxShapes stops a schema whose combinations multiply.
const maxShapes = 100_000

// shaper works out the shapes of one schema.
type shaper struct {
	shapes map[string]*Shape
	types  map[*jsonschema.Schema]jsonvalue.Types
}

func shapeOf(schema *jsonschema.Schema) (*Shape, error) {
	b := shaper{shapes: map[string]*Shape{}, types: map[*jsonschema.Schema]jsonvalue.Types{}}
	shape := b.shape([]*jsonschema.Schema{schema}, nil)
	if len(b.shapes) > maxShapes {
		return nil, errTooManyParts
	}
	return shape, nil
}

// shape combines the schemas that are certain to hold with those that may.
func (b *shaper) shape(certain, possible []*jsonschema.Schema) *Shape {
	certain, possible = b.expand(certain, possible)
	var key []byte
	for _, schema := range slices.Concat(certain, []*jsonschema.Schema{nil}, possible) {
		key = fmt.Appendf(key, "%p", schema)
	}
	if known := b.shapes[string(key)]; known != nil {
		return known
	}
	s := &Shape{Schemas: certain, types: jsonvalue.AnyType}
	if b.shapes[string(key)] = s; len(b.shapes) > maxShapes {
		return s
	}
	for _, schema := range certain {
		s.types &= b.typesOf(schema) | jsonvalue.NullType
		s.Required = append(s.Required, schema.Required...)
		first, _ := Items(schema)
		s.tuple = s.tuple || len(first) > 0
	}
	if len(certain) > 0 && b.typesOf(certain[0])&jsonvalue.NullType == 0 {
		s.types &^= jsonvalue.NullType
	}
	s.chooseDefault()
	s.Items = b.child(certain, possible, func(schema *jsonschema.Schema) *jsonschema.Schema {
		_, rest := Items(schema)
		return rest
	})
	s.others = b.child(certain, possible, func(schema *jsonschema.Schema) *jsonschema.Schema {
		others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
		return others
	})
	var patterned []*jsonschema.Schema
	for _, schema := range slices.Concat(certain, possible) {
		patterned = slices.AppendSeq(patterned, maps.Values(schema.PatternProperties))
	}
	if patterned != nil {
		slices.SortFunc(patterned, func(a, b *jsonschema.Schema) int { return strings.Compare(a.Location, b.Location) })
		// It is not known here which pattern a key will match, so none of these schemas is certain to apply.
		if s.others != nil {
			patterned = append(patterned, s.others.Schemas...)
		}
		s.others = b.shape(nil, patterned)
	}
	for i := 0; ; i++ {
		position := b.child(certain, possible, func(schema *jsonschema.Schema) *jsonschema.Schema { return itemAt(schema, i) })
		if position == nil {
			break
		}
		s.prefix = append(s.prefix, position)
	}
	for _, schema := range slices.Concat(certain, possible) {
		b.declare(s, schema, certain, possible)
	}
	return s
}

func (s *Shape) chooseDefault() {
	at := slices.IndexFunc(s.Schemas, func(schema *jsonschema.Schema) bool { return schema.Default != nil })
	if at < 0 {
		return
	}
	value, against := s.Schemas[at].Default, s.Schemas
	if *value == nil {
		against = against[:1]
	}
	if !slices.ContainsFunc(against, func(schema *jsonschema.Schema) bool { return validate(schema, *value, nil) != nil }) {
		s.Default = value
	}
}

// declare adds what one schema says of an object's properties.
func (b *shaper) declare(s *Shape, schema *jsonschema.Schema, certain, possible []*jsonschema.Schema) {
	for _, name := range slices.Concat(jsonvalue.Keys(schema.Properties), schema.Required) {
		if s.Properties[name] != nil {
			continue
		}
		if s.Properties == nil {
			s.Properties = map[string]*Shape{}
		}
		s.Properties[name] = b.child(certain, possible, func(schema *jsonschema.Schema) *jsonschema.Schema { return schema.Properties[name] })
		if s.Properties[name] == nil {
			s.Properties[name] = &Shape{types: jsonvalue.AnyType}
		}
	}
	for key := range schema.PatternProperties {
		if p, ok := key.(*pattern); ok {
			s.patterns = append(s.patterns, p)
		}
	}
	s.open = s.open || (schema.AdditionalProperties != nil && schema.AdditionalProperties != false) || schema.UnevaluatedProperties != nil
}

func (b *shaper) child(certain, possible []*jsonschema.Schema, of func(*jsonschema.Schema) *jsonschema.Schema) *Shape {
	children := func(schemas []*jsonschema.Schema) (found []*jsonschema.Schema) {
		for _, schema := range schemas {
			if child := of(schema); child != nil {
				found = append(found, child)
			}
		}
		return found
	}
	certain, possible = children(certain), children(possible)
	if len(certain)+len(possible) == 0 {
		return nil
	}
	return b.shape(certain, possible)
}

// itemAt returns the schema of one of a tuple's first items, or nil.
func itemAt(schema *jsonschema.Schema, i int) *jsonschema.Schema {
	if first, _ := Items(schema); i < len(first) {
		return first[i]
	}
	return nil
}

// expand adds every schema that applies to the same value.
func (b *shaper) expand(certain, possible []*jsonschema.Schema) (allCertain, allPossible []*jsonschema.Schema) {
	add := func(list []*jsonschema.Schema, more ...*jsonschema.Schema) []*jsonschema.Schema {
		for _, schema := range more {
			if schema != nil && !slices.Contains(list, schema) {
				list = append(list, schema)
			}
		}
		return list
	}
	allCertain, allPossible = add(nil, certain...), add(nil, possible...)
	for i := 0; i < len(allCertain); i++ {
		schema := allCertain[i]
		allCertain = add(allCertain, alongside(schema, Conjunct)...)
		allCertain = add(allCertain, b.soleBranch(schema.AnyOf), b.soleBranch(schema.OneOf))
		allPossible = add(allPossible, alongside(schema, Alternative|Conditional)...)
	}
	for i := 0; i < len(allPossible); i++ {
		allPossible = add(allPossible, alongside(allPossible[i], Conjunct|Alternative|Conditional)...)
	}
	return allCertain, allPossible
}

// soleBranch returns T for a union of T and null.
func (b *shaper) soleBranch(union []*jsonschema.Schema) *jsonschema.Schema {
	others := slices.DeleteFunc(slices.Clone(union), func(branch *jsonschema.Schema) bool { return b.typesOf(branch) == jsonvalue.NullType })
	if len(others) != 1 {
		return nil
	}
	return others[0]
}

// typesOf returns the types that a schema can accept.
func (b *shaper) typesOf(schema *jsonschema.Schema) jsonvalue.Types {
	if known, ok := b.types[schema]; ok {
		return known
	}
	b.types[schema] = jsonvalue.AnyType // A provisional answer ends the recursion if the schema refers to itself.
	types := DeclaredTypes(schema)
	// Listed values give the type only where none is declared: a number whose
	// choices happen to be whole is still a number.
	declaredNumber := types&jsonvalue.FractionType != 0 && types != jsonvalue.AnyType
	for _, values := range Choices(schema) {
		listed := union(values, jsonvalue.TypeOf)
		if declaredNumber && listed&jsonvalue.NumberType != 0 {
			listed |= jsonvalue.NumberType
		}
		types &= listed
	}
	for _, part := range alongside(schema, Conjunct) {
		types &= b.typesOf(part)
	}
	for _, branches := range [][]*jsonschema.Schema{schema.AnyOf, schema.OneOf} {
		if len(branches) > 0 {
			types &= union(branches, b.typesOf)
		}
	}
	b.types[schema] = types
	return types
}

func union[T any](items []T, typesOf func(T) jsonvalue.Types) (types jsonvalue.Types) {
	for _, item := range items {
		types |= typesOf(item)
	}
	return types
}
