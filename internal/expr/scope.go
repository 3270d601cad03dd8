package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"time"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Variables are what the expressions of one call can read.
type Variables struct {
	Args   jsonvalue.Object
	Shape  *schema.Shape // of Args; it says which numbers are doubles
	Tool   string        // as it was called
	Agent  string
	User   string
	Tenant string
	Roles  []string
	Tags   map[string]string
	Vars   jsonvalue.Object
	Called []string
	Labels []string
	Parts  []guard.Part
	Facts  any // a Lookup or an object
	Now    time.Time
	Result any
	Error  string

	// Unsure names the variables, among called and labels, that may lack a member.
	Unsure map[string]jsonvalue.Unknown

	// Unknown lists what a record lacks. Each path starts with a variable's name.
	Unknown jsonvalue.Places
	// ByParts changes Expr.Value so that reading a masked value makes only one field or item
	// unknown, not the whole result.
	ByParts bool
}

// Value returns a variable as JSON, and false if there is none of that name.
func (v *Variables) Value(name string) (any, bool) {
	var value any
	switch name {
	case "args":
		value = v.Args
	case "user":
		value = jsonvalue.Object{"id": v.User, "tenant": v.Tenant, "roles": jsonvalue.Strings(v.Roles)}
	case "agent":
		value = v.Agent
	case "tool_name":
		value = v.Tool
	case "tags":
		tags := make(jsonvalue.Object, len(v.Tags))
		for name, tag := range v.Tags {
			tags[name] = tag
		}
		value = tags
	case "vars":
		value = v.Vars
	case "called":
		value = jsonvalue.Strings(v.Called)
	case "labels":
		value = jsonvalue.Strings(v.Labels)
	case "parts":
		parts := make([]any, len(v.Parts))
		for i, part := range v.Parts {
			parts[i] = part.Object()
		}
		value = parts
	case "error":
		value = v.Error
	case "facts":
		value = toJSONValue(v.Facts)
	case "now":
		if value = v.Now.Format(time.RFC3339); v.Unknown.Covers(jsonvalue.Path{name}) {
			return jsonvalue.NotRecorded, true
		}
	case "result":
		value = v.Result
	default:
		return nil, false
	}
	return v.Unknown.Under(name).Hide(value), true
}

// Scope evaluates expressions over some variables. It is for one goroutine.
type Scope struct {
	Variables

	args  ref.Val
	fault error // the first value that the running expression could not read
}

// Parent implements interpreter.Activation.
func (s *Scope) Parent() interpreter.Activation { return nil }

// ResolveName implements interpreter.Activation.
func (s *Scope) ResolveName(name string) (any, bool) {
	switch {
	case name == "args" && s.args != nil:
		return s.args, true
	case s.Unsure[name] != "":
		return s.NativeToValue(s.Unsure[name]), true
	case name == scopeName:
		return s, true
	case name == "facts":
		return s.NativeToValue(s.Facts), true
	case name == "now" && !s.Unknown.Covers(jsonvalue.Path{name}):
		return types.Timestamp{Time: s.Now}, true
	}
	value, found := s.Value(name)
	if name == "args" {
		value, _ = typeNumbers(value, s.Shape, make([]string, 0, 8))
	}
	converted := s.NativeToValue(value)
	if name == "args" && !types.IsError(converted) {
		s.args = converted
	}
	return converted, found
}
