package prove

import (
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var stringType = &policy.Type{Kind: policy.String}

// move is one version of a tool together with an agent that calls it.
type move struct {
	tool  *workspace.Tool
	agent string
}

// caller holds everything that can differ between two calls of one move, apart from the arguments and the state.
type caller struct {
	user      *value // a record, as policies see it
	tags, now *field
	tag       string // the function from a tag's name to its value
}

func lazily(build func() *value) *field { return &field{present: yes, build: build} }

func (e *encoder) anyText(usual string) *field {
	return lazily(func() *value {
		v := text(e.declare(stringSort))
		e.preferFirst(e.same(v.term, e.quote(usual)))
		return v
	})
}

func (e *encoder) anyTime() *field {
	return lazily(func() *value {
		now := e.declare(intSort)
		start := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() }
		e.assert(e.inRange(now))
		e.wantExact(e.between(now, start(1970), start(9999)))
		e.prefer(e.between(now, start(2026), start(2100)))
		return number(now)
	})
}

func (e *encoder) anyCaller() *caller {
	anySet := func() *value { return e.freeSet(stringType, nil) }
	return &caller{
		user: &value{fields: map[string]*field{"id": e.anyText(plainUser), "tenant": e.anyText(plainTenant), "roles": lazily(anySet)}},
		tags: lazily(anySet), now: e.anyTime(), tag: e.declare(stringSort, stringSort),
	}
}

func (c *caller) userID() string { return c.user.fields["id"].get().term }
func (c *caller) tenant() string { return c.user.fields["tenant"].get().term }
func (c *caller) roles() *set    { return c.user.fields["roles"].get().set }

// call is a symbolic call: it stands for any one call of a move.
type call struct {
	*encoder
	*caller
	move
	ws    *workspace.Workspace
	state *state

	program   *policy.Program   // whose rules are being encoded
	principal map[string]*field // its attributes, as policies name them
	context   *value
	arguments *dynamic // nil until an expression reads them
	agentID   string   // a term; "" until an expression reads it
	readsTime bool
	validSQL  string // a term, if the tool has that guard
	scope     *scope
	part      part // zero if the tool has no parts

	computed map[string]string // for each value that the contract adds to the context: when a policy can read it
	addends  map[string]addend
}

// anyCall is a call by anyone, in any state.
func (e *encoder) anyCall(ws *workspace.Workspace, m move) (*call, *anyState) {
	s := e.anyState(ws)
	return e.newCall(ws, m, e.anyCaller(), &s.state, yes), s
}

// newCall makes a call that takes place if made holds. Only then do its arguments fit their schema.
func (e *encoder) newCall(ws *workspace.Workspace, m move, who *caller, s *state, made string) *call {
	c := &call{encoder: e, caller: who, move: m, ws: ws, state: s, computed: map[string]string{}, addends: map[string]addend{}}
	var shape *schema.Shape
	if !e.withoutSchema {
		shape = m.tool.Input.Shape
	}
	c.context = e.freeValue(m.tool.Cedar.Context, shape, made)
	if m.tool.HasParts() {
		c.addParts(made)
	}
	c.principal = map[string]*field{
		"user":   {present: yes, built: who.user},
		"called": lazily(func() *value { return &value{set: s.called()} }),
		"labels": lazily(func() *value { return &value{set: s.labels()} }),
		"now": lazily(func() *value {
			c.readsTime = true
			return who.now.get()
		}),
	}
	arguments := sync.OnceValue(func() *dynamic {
		c.arguments = e.anyArguments(shape, made, m.tool.Reserved())
		e.atEnd = append(e.atEnd, func() { e.link(made, c.context, m.tool.Cedar.Context, c.arguments) })
		return c.arguments
	})
	c.scope = e.newScope(func(name string) *dynamic {
		if name == "args" {
			return arguments()
		}
		return c.variable(name)
	})
	if f := c.context.fields[contract.QueryTypeName]; m.tool.SQL != nil {
		e.atEnd = append(e.atEnd, func() {
			if f.built != nil {
				e.assert(e.texts([]string{"read_only", "write"}).has(f.built))
			}
		})
	}
	return c
}

// anyArguments returns free arguments that lack every key which the schema stage would refuse.
func (e *encoder) anyArguments(shape *schema.Shape, made string, reserved []string) *dynamic {
	arguments := of(mapKind)
	arguments.parts = &freeParts{shape: shape}
	e.giveParts(arguments, fromModel, made, func(string) {})
	sent := arguments.field
	arguments.field = func(key string) *dynamic {
		if isLiteral(key) {
			if name := e.unquote(key); slices.Contains(reserved, name) || shape != nil && !shape.Open() && shape.Properties[name] == nil {
				return of(absent)
			}
		}
		return sent(key)
	}
	return arguments
}

// variable returns one of CEL's variables, or the name of a type.
func (c *call) variable(name string) *dynamic {
	switch name {
	case "user":
		return c.dynamicMap([]string{"id", "roles", "tenant"}, func(key string) *dynamic {
			if key == "roles" {
				return c.listOf(c.roles())
			}
			return dynamicString(c.user.fields[key].get().term)
		})
	case "agent":
		return dynamicString(c.agentTerm())
	case "tags":
		tags := of(mapKind)
		tags.size = sync.OnceValue(func() string { return c.declare(intSort) })
		tags.field = func(key string) *dynamic {
			return c.either(c.tags.get().set.has(text(key)), dynamicString(c.apply(stringSort, c.tag, key)), of(absent))
		}
		return tags
	case "vars":
		return c.known(c.ws.Settings.Vars)
	case "called":
		return c.listOf(c.state.called())
	case "labels":
		return c.listOf(c.state.labels())
	case "facts":
		return c.facts(c.ws, c.state)
	case "tool_name":
		if c.tool.Name != c.ws.Settings.DefaultContract {
			return dynamicString(c.quote(c.tool.Name))
		}
		c.noteFree("the name of a tool that has no contract")
		return dynamicString(c.declare(stringSort))
	case contract.PartsName:
		c.noteFree("the variable parts")
		return c.anyValue(fromExpression, nil, yes, true)
	case "now":
		c.principal[name].get()
	}
	return of(otherKind)
}

// agentTerm returns the term for the agent's id. For the agent that stands for all unnamed ones, the id is a free
// variable, because an expression can still tell those agents apart.
func (c *call) agentTerm() string {
	named := c.namedAgents
	if c.agentID = c.quote(c.agent); !slices.Contains(named, c.agent) {
		usual := c.agentID
		c.agentID = c.declare(stringSort)
		c.assert(not(c.texts(named).has(text(c.agentID))))
		c.preferFirst(c.same(c.agentID, usual))
	}
	return c.agentID
}

// afterwards is the scope of what runs once the tool has answered, in the state that holds then.
func (c *call) afterwards(s *state, result *dynamic) *scope {
	later := *c
	later.state = s
	return c.newScope(func(name string) *dynamic {
		switch name {
		case "result":
			return result
		case "facts", "called", "labels":
			return later.variable(name)
		}
		return c.scope.variable(name)
	})
}

// anyResult is whatever the tool may answer.
func (c *call) anyResult(there string) *dynamic {
	var shape *schema.Shape
	if c.tool.Output != nil {
		shape = c.tool.Output.Shape
	}
	result := c.anyValue(fromTool, shape, there, true)
	c.assert(not(result.is[absent]))
	c.prefer(result.is[mapKind])
	return result
}
