package contract

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

var (
	scalarTypes = map[string]*policy.Type{
		expr.TypeString: {Kind: policy.String}, expr.TypeInteger: {Kind: policy.Long},
		expr.TypeNumber: {Kind: policy.Decimal}, expr.TypeBoolean: {Kind: policy.Boolean},
		expr.TypeStrings: {Kind: policy.SetOf, Element: &policy.Type{Kind: policy.String}},
	}
	noType = &policy.Type{Kind: policy.None}
)

// PolicyTool describes the tool as policies see it.
func (c *Contract) PolicyTool() *policy.Tool {
	context := cedarTypes{}.record(c.Input.Shape)
	for _, derived := range c.Derive {
		context.Attributes[derived.Name] = policy.Attribute{Type: scalarTypes[derived.Type], Optional: derived.When != nil}
	}
	if c.SQL != nil {
		context.Attributes[QueryTypeName] = policy.Attribute{Type: scalarTypes[expr.TypeString]}
		context.Attributes[TablesName] = policy.Attribute{Type: scalarTypes[expr.TypeStrings]}
	}
	if c.HasParts() {
		context.Attributes[PartName] = policy.Attribute{Type: partType, Optional: true}
	}
	totals := &policy.Type{Kind: policy.Record, Attributes: map[string]policy.Attribute{}}
	for _, total := range c.Totals {
		totals.Attributes[total.Name] = policy.Attribute{Type: scalarTypes[total.Type]}
	}
	context.Attributes[TotalsName] = policy.Attribute{Type: totals}
	return &policy.Tool{
		Name: c.Name, Permission: string(c.Permission), Upstream: c.Upstream.Name, Groups: c.Groups, Context: context,
		Major: c.Version.Major, Minor: c.Version.Minor, Patch: c.Version.Patch,
	}
}

// partType is the Cedar type of guard.Part.Object. It is the same for every tool, so that one policy fits them all.
var partType = func() *policy.Type {
	types := map[guard.Type]string{guard.String: expr.TypeString, guard.Boolean: expr.TypeBoolean, guard.Strings: expr.TypeStrings}
	part := &policy.Type{Kind: policy.Record, Attributes: map[string]policy.Attribute{}}
	for _, a := range guard.Attributes {
		part.Attributes[a.Name] = policy.Attribute{Type: scalarTypes[types[a.Type]], Optional: true, Implies: a.Implies()}
	}
	return part
}()

type cedarTypes map[*schema.Shape]*policy.Type

func (known cedarTypes) of(s *schema.Shape) *policy.Type {
	if kind, ok := known[s]; ok {
		return kind
	}
	known[s] = noType // Cedar has no recursive types.
	switch name := s.Type(); {
	case name == "object" && len(s.Properties) > 0:
		known[s] = known.record(s)
	case name == "array" && s.Items != nil && !s.Tuple() && known.of(s.Items) != noType:
		known[s] = &policy.Type{Kind: policy.SetOf, Element: known.of(s.Items)}
	case scalarTypes[name] != nil:
		known[s] = scalarTypes[name]
	}
	return known[s]
}

func (known cedarTypes) record(s *schema.Shape) *policy.Type {
	record := &policy.Type{Kind: policy.Record, Attributes: make(map[string]policy.Attribute, len(s.Properties))}
	for _, name := range s.Names() {
		property := s.Properties[name]
		always := slices.Contains(s.Required, name) || property.Default != nil
		record.Attributes[name] = policy.Attribute{Type: known.of(property), Optional: !always || property.Nullable()}
	}
	return record
}
