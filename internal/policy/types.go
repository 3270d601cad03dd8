package policy

import (
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Kind is the sort of Cedar value that a type describes.
type Kind int

// The kinds that an argument can have.
const (
	None Kind = iota // no Cedar type: a policy cannot mention it
	String
	Long
	Decimal
	Boolean
	SetOf
	Record

	entity
	datetime
	duration
	ipaddr
	unknown // fits every type: an element of an empty list, or an expression already reported
)

// Type is a Cedar type. Types may be shared, but are never cyclic.
type Type struct {
	Kind       Kind
	Element    *Type                // of a SetOf
	Attributes map[string]Attribute // of a Record

	entity string // the name of an entity type
	loose  bool   // a record of vars, where a test's override may lack any attribute
}

// Attribute is one field of a record.
type Attribute struct {
	Type     *Type
	Optional bool
	Implies  []string // the optional attributes that are there whenever this one is
}

// Tool is one version of a tool, as policies see it.
type Tool struct {
	Name, Permission    string
	Upstream            string
	Major, Minor, Patch int64
	Groups              []string
	Context             *Type // a Record of the arguments, derived values and totals
}

const (
	AgentEntity  = "Agent"
	actionEntity = "Action"
	ToolEntity   = "Tool"
	GroupEntity  = "ToolGroup"
)

var (
	InvokeTool  = types.NewEntityUID(actionEntity, "invokeTool")
	entityTypes = map[string]*Type{
		AgentEntity:  {Kind: entity, entity: AgentEntity},
		actionEntity: {Kind: entity, entity: actionEntity},
		ToolEntity:   {Kind: entity, entity: ToolEntity},
		GroupEntity:  {Kind: entity, entity: GroupEntity},
	}

	noType       = &Type{Kind: None}
	stringType   = &Type{Kind: String}
	longType     = &Type{Kind: Long}
	decimalType  = &Type{Kind: Decimal}
	booleanType  = &Type{Kind: Boolean}
	datetimeType = &Type{Kind: datetime}
	durationType = &Type{Kind: duration}
	ipType       = &Type{Kind: ipaddr}
	unknownType  = &Type{Kind: unknown}
	stringsType  = &Type{Kind: SetOf, Element: stringType}

	userType     = recordOf(map[string]*Type{"id": stringType, "tenant": stringType, "roles": stringsType})
	versionType  = recordOf(map[string]*Type{"major": longType, "minor": longType, "patch": longType})
	resourceType = recordOf(map[string]*Type{"name": stringType, "permission": stringType, "upstream": stringType, "version": versionType})
)

// principalType is the attributes of an Agent.
func principalType(vars jsonvalue.Object) *Type {
	return recordOf(map[string]*Type{"user": userType, "called": stringsType, "labels": stringsType, "now": datetimeType, "vars": typeOfVar(vars)})
}

func recordOf(fields map[string]*Type) *Type {
	record := &Type{Kind: Record, Attributes: make(map[string]Attribute, len(fields))}
	for name, field := range fields {
		record.Attributes[name] = Attribute{Type: field}
	}
	return record
}

func (t *Tool) contextType() *Type {
	if t.Context == nil {
		return recordOf(nil)
	}
	return t.Context
}

// kind treats a missing type as None.
func (t *Type) kind() Kind {
	if t == nil {
		return None
	}
	return t.Kind
}

// untyped reports whether a policy may not mention a value of this type.
func (t *Type) untyped() bool {
	return t.kind() == None || t.Kind == SetOf && t.Element.untyped()
}

// zero returns some value of the type's kind.
func (t *Type) zero() types.Value {
	return map[Kind]types.Value{
		String: types.String(""), Long: types.Long(0), Decimal: types.Decimal{}, Boolean: types.False,
		SetOf: types.Set{}, Record: types.Record{}, entity: types.NewEntityUID(types.EntityType(t.entity), ""),
		datetime: types.Datetime{}, duration: types.Duration{}, ipaddr: types.IPAddr{}, unknown: types.False,
	}[t.Kind]
}

// typeOfVar types a value of vars, which has no schema to go by. A number
// written with a point is a decimal, as in Cedar.
func typeOfVar(value any) *Type {
	switch v := value.(type) {
	case string:
		return stringType
	case bool:
		return booleanType
	case jsonvalue.Number:
		if _, whole := jsonvalue.Int(v); whole && !strings.Contains(string(v), ".") {
			return longType
		}
		if _, held := toDecimal(v); held {
			return decimalType
		}
	case []any:
		element := unknownType
		for _, item := range v {
			next := typeOfVar(item)
			if element.Kind == Long && next.Kind == Decimal || element.Kind == Decimal && next.Kind == Long {
				element = decimalType
			} else if element = common(element, next); element == nil {
				return noType
			}
		}
		list := &Type{Kind: SetOf, Element: element}
		if _, bad := convert(v, list); bad == nil {
			return list
		}
	case jsonvalue.Object:
		fields := make(map[string]*Type, len(v))
		for name, field := range v {
			fields[name] = typeOfVar(field)
		}
		record := recordOf(fields)
		record.loose = true
		return record
	}
	return noType
}

// common returns the type that two types share by Cedar's strict rules, or nil.
func common(a, b *Type) *Type {
	return unifier{}.common(a, b)
}

// unifier remembers the pairs of records that it has seen, as a schema that
// repeats a $ref at each level has few types but exponentially many paths.
type unifier map[[2]*Type]*Type

func (u unifier) common(a, b *Type) *Type {
	switch {
	case a.kind() == None || b.kind() == None:
		return nil
	case a.Kind == unknown:
		return b
	case b.Kind == unknown:
		return a
	case a.Kind != b.Kind || a.entity != b.entity || len(a.Attributes) != len(b.Attributes):
		return nil
	case a.Kind == SetOf:
		if element := u.common(a.Element, b.Element); element != nil {
			return &Type{Kind: SetOf, Element: element}
		}
		return nil
	case a.Kind != Record:
		return a
	}
	if seen := u[[2]*Type{a, b}]; seen != nil {
		return seen
	}
	record := &Type{Kind: Record, Attributes: make(map[string]Attribute, len(a.Attributes)), loose: a.loose || b.loose}
	for name, left := range a.Attributes {
		right := b.Attributes[name]
		field := u.common(left.Type, right.Type)
		if field == nil || left.Optional != right.Optional {
			return nil
		}
		record.Attributes[name] = Attribute{Type: field, Optional: left.Optional}
	}
	u[[2]*Type{a, b}] = record
	return record
}

// describe names a type in a message.
func (t *Type) describe() string {
	if t.kind() == entity {
		if t.entity == AgentEntity || t.entity == actionEntity {
			return "an " + t.entity
		}
		return "a " + t.entity
	}
	if t.kind() == SetOf && t.Element.kind() != unknown {
		_, element, _ := strings.Cut(t.Element.describe(), " ")
		return "a set of " + element
	}
	return kindNames[t.kind()]
}

var kindNames = map[Kind]string{
	None: "a value with no Cedar type", String: "a String", Long: "a Long", Decimal: "a decimal", Boolean: "a Bool",
	SetOf: "a set", Record: "a record", entity: "an entity", datetime: "a datetime", duration: "a duration",
	ipaddr: "an ipaddr", unknown: "a value",
}
