package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const (
	maxChoices = 50 // A longer list of values is not one that a person reviews.
	maxDepth   = 4  // of nested objects
)

// contextPart is one attribute of a tool's context, or the context itself.
type contextPart struct {
	path  []string
	typ   *policy.Type
	shape *schema.Shape // nil for what the SQL guard adds
	sql   bool          // it is the context of a tool with that guard
}

func rootOf(tool *workspace.Tool) contextPart {
	return contextPart{typ: tool.Cedar.Context, shape: tool.Input.Shape, sql: tool.SQL != nil}
}

// fields returns the attributes of a record that may get a condition.
func (p contextPart) fields() []contextPart {
	if len(p.path) == maxDepth {
		return nil
	}
	var fields []contextPart
	for _, name := range jsonvalue.Keys(p.typ.Attributes) {
		field := contextPart{path: slices.Concat(p.path, []string{name}), typ: p.typ.Attributes[name].Type, shape: p.shape.Properties[name]}
		fromSQL := p.sql && (name == contract.QueryTypeName || name == contract.TablesName)
		if field.typ.Kind != policy.None && (field.shape != nil || fromSQL) {
			fields = append(fields, field)
		}
	}
	return fields
}

func (p contextPart) name() string { return p.path[len(p.path)-1] }

// closed reports whether the values come from a fixed list, so that it makes sense to name them.
func closed(typ *policy.Type, shape *schema.Shape) bool {
	if typ.Kind == policy.Record || typ.Kind == policy.SetOf {
		return false
	}
	return typ.Kind == policy.Boolean || shape == nil ||
		slices.ContainsFunc(shape.Schemas, func(schema *jsonschema.Schema) bool { return schema.Enum != nil })
}

func (p contextPart) closedItems() bool {
	if p.typ.Kind != policy.SetOf {
		return false
	}
	return p.shape == nil || closed(p.typ.Element, p.shape.Items)
}

// usage summarises the values that the calls had for one attribute. Its size does not grow
// with the number of calls.
type usage struct {
	present, absent bool
	// unconstrained is set if the attribute must get no condition. That is so if some value was masked or is free
	// text, or if Cedar cannot hold it, since a policy that read it would then refuse the call.
	unconstrained bool

	choices     map[string]bool // as Cedar literals
	guessed     bool            // the choices come from the traffic, not from an enum
	uses        int             // of guessed choices
	least, most jsonvalue.Number
	fields      map[string]*usage
}

func (u *usage) add(value any, at contextPart, masked jsonvalue.Places) {
	object, isObject := value.(jsonvalue.Object)
	isObject = isObject && at.typ.Kind == policy.Record
	switch {
	case u.unconstrained:
	case masked.Touches(at.path) && (!isObject || slices.ContainsFunc(masked, func(path jsonvalue.Path) bool { return slices.Equal(path, at.path) })):
		u.unconstrained = true
	case value == nil:
		u.absent = true
	case isObject:
		if u.present = true; u.fields == nil {
			u.fields = map[string]*usage{}
		}
		for _, field := range at.fields() {
			if u.fields[field.name()] == nil {
				u.fields[field.name()] = &usage{}
			}
			u.fields[field.name()].add(object[field.name()], field, masked)
		}
	default:
		u.present = true
		u.unconstrained = !u.note(value, at)
	}
}

// note records a value. It reports false if the value rules out a condition.
func (u *usage) note(value any, at contextPart) bool {
	if items, isList := value.([]any); isList && at.closedItems() {
		return !slices.ContainsFunc(items, func(item any) bool { return !u.choose(item, at.typ.Element) })
	}
	if closed(at.typ, at.shape) {
		return u.choose(value, at.typ)
	}
	number, isNumber := value.(jsonvalue.Number)
	if !isNumber {
		return u.repeat(value, at)
	}
	if u.least == "" || jsonvalue.Decimal(number).LessThan(jsonvalue.Decimal(u.least)) {
		u.least = number
	}
	if u.most == "" || jsonvalue.Decimal(number).GreaterThan(jsonvalue.Decimal(u.most)) {
		u.most = number
	}
	_, held := policy.SpellValue(number, at.typ)
	return held
}

func (u *usage) choose(value any, typ *policy.Type) bool {
	literal, held := policy.SpellValue(value, typ)
	if u.choices == nil {
		u.choices = map[string]bool{}
	}
	u.choices[literal] = true
	return held && len(u.choices) <= maxChoices
}

// conditions returns tests that all the values passed, for a place that is there.
// Each attribute that gets some uses up a unit of room.
func (u *usage) conditions(at contextPart, room *int) []string {
	subject, choices := policy.SpellPath(at.path), jsonvalue.Keys(u.choices)
	list := "[" + strings.Join(choices, ", ") + "]"
	switch {
	case at.typ.Kind == policy.Record:
		var all []string
		for _, field := range at.fields() {
			if seen := u.fields[field.name()]; seen != nil && !seen.getsNoCondition() && *room > 0 {
				*room--
				all = append(all, seen.guarded(field, at.typ.Attributes[field.name()].Optional, room)...)
			}
		}
		return all
	case at.typ.Kind == policy.SetOf && len(choices) == 0:
		return []string{subject + ".isEmpty()"}
	case at.typ.Kind == policy.SetOf:
		return []string{list + ".containsAll(" + subject + ")"}
	case len(choices) == 1:
		return []string{subject + " == " + choices[0]}
	case at.typ.Kind == policy.Boolean:
		return nil
	case len(choices) > 1:
		return []string{list + ".contains(" + subject + ")"}
	}
	least, _ := policy.SpellValue(u.least, at.typ)
	most, _ := policy.SpellValue(u.most, at.typ)
	switch {
	case least == most:
		return []string{subject + " == " + least}
	case at.typ.Kind == policy.Decimal:
		return []string{fmt.Sprintf("%s.greaterThanOrEqual(%s) && %[1]s.lessThanOrEqual(%[3]s)", subject, least, most)}
	}
	return []string{fmt.Sprintf("%s >= %s && %[1]s <= %[3]s", subject, least, most)}
}

// guarded returns the conditions for an attribute that may be absent, with the `has` test that they need.
func (u *usage) guarded(at contextPart, optional bool, room *int) []string {
	has := policy.SpellHas(at.path)
	switch {
	case u.absent && !optional:
		return nil
	case !u.present:
		return []string{"!(" + has + ")"}
	}
	conditions := u.conditions(at, room)
	switch {
	case !optional || len(conditions) == 0:
		return conditions
	case u.absent:
		return []string{"(if " + has + " then " + strings.Join(conditions, " && ") + " else true)"}
	}
	return []string{has + " && " + strings.Join(conditions, " && ")}
}
