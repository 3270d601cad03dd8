package expr

import (
	"errors"
	"maps"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// ErrUnknown means that an expression read Unknown.
var ErrUnknown = errors.New("it reads a value that was masked or not recorded")

// Scope is what the expressions of one call see. It is for one goroutine.
type Scope struct {
	Args   jsonvalue.Object
	Shape  *schema.Shape // of Args; it says which numbers are doubles
	Agent  string
	User   string
	Tenant string
	Roles  []string
	Tags   map[string]string
	Vars   jsonvalue.Object
	Called []string
	Now    time.Time
	Result any

	MaskedTags []string // these are Unknown
	Undated    bool     // Now is Unknown
	Masked     bool     // Args and Result have been through the masks, as facts always have

	Facts      func() *Facts // called only if an expression reads facts
	KeyedFacts []string      // these start as empty maps

	args, facts ref.Val

	// These are about the expression that is running.
	running   *program
	fault     error // the first value that it could not read
	masksRead int
	counted   map[place]bool
}

// With returns a scope like this one, for other arguments or facts.
func (s *Scope) With(args jsonvalue.Object, facts func() *Facts) *Scope {
	other := *s
	other.Args, other.Facts, other.args, other.facts = args, facts, nil, nil
	return &other
}

// Parent implements interpreter.Activation.
func (s *Scope) Parent() interpreter.Activation { return nil }

// ResolveName implements interpreter.Activation.
func (s *Scope) ResolveName(name string) (any, bool) {
	switch name {
	case "args":
		if s.args == nil {
			typed, _ := typeNumbers(s.Args, s.Shape, make([]string, 0, 8))
			s.args = s.ofCall(typed)
		}
		return s.args, true
	case "facts":
		if s.facts == nil {
			s.facts = watcher{s}.NativeToValue(s.allFacts())
		}
		return s.facts, true
	case "user":
		return s.NativeToValue(jsonvalue.Object{"id": s.User, "tenant": s.Tenant, "roles": s.Roles}), true
	case "agent":
		return types.String(s.Agent), true
	case "tags":
		if len(s.MaskedTags) > 0 {
			return s.NativeToValue(s.knownTags()), true
		}
		return types.NewStringStringMap(s, s.Tags), true
	case "vars":
		return s.NativeToValue(s.Vars), true
	case "called":
		return s.NativeToValue(s.Called), true
	case "now":
		if s.Undated {
			return s.NativeToValue(jsonvalue.Unknown), true
		}
		return types.Timestamp{Time: s.Now}, true
	case "result":
		return s.ofCall(s.Result), true
	}
	return nil, false
}

func (s *Scope) ofCall(value any) ref.Val {
	if s.Masked {
		return watcher{s}.NativeToValue(value)
	}
	return s.NativeToValue(value)
}

func (s *Scope) knownTags() any {
	tags := make(jsonvalue.Object, len(s.Tags))
	for name, value := range s.Tags {
		tags[name] = value
	}
	for _, name := range s.MaskedTags {
		if output.HoldsMask(name) {
			return jsonvalue.Unknown // It could be any tag.
		}
		tags[name] = jsonvalue.Unknown
	}
	return tags
}

func (s *Scope) allFacts() jsonvalue.Object {
	all := make(jsonvalue.Object, len(s.KeyedFacts))
	for _, name := range s.KeyedFacts {
		all[name] = jsonvalue.Object(nil)
	}
	maps.Copy(all, s.Facts().Values)
	return all
}

// brokenFact returns a fact that the expression reads and that is in doubt.
func (s *Scope) brokenFact(e *Expr) string {
	if !e.ReadsVariable("facts") || len(s.Facts().Broken) == 0 {
		return ""
	}
	for _, fact := range jsonvalue.Keys(s.Facts().Broken) {
		if e.ReadsFact(fact) {
			return fact
		}
	}
	return ""
}
