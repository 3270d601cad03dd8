package prove

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// longestExample is the most items that a list in an example has.
const longestExample = 2000

// stepOf writes a call as a step of a test.
func stepOf(ws *workspace.Workspace, tool *workspace.Tool, r *policy.Request, args jsonvalue.Object) *policytest.Step {
	step := &policytest.Step{Tool: tool.Name, Args: jsonvalue.Encode(args)}
	step.Caller, step.Tags = decide.Caller{Agent: r.Agent, User: r.User, Tenant: r.Tenant, Roles: r.Roles}, r.Tags
	if len(ws.Versions(tool.Name)) > 1 {
		step.Version = contract.Pin{Version: tool.Version, Parts: 3}
	}
	if tool.Idempotent && args["request_id"] == nil {
		step.RequestID = "r1"
	}
	return step
}

// step reads a call out of a model.
func (m *model) step(c *call) *policytest.Step {
	r := m.request(c)
	args, computed := splitContext(c.tool, r.Context)
	if guard := c.tool.SQL; guard != nil && (c.context.fields[guard.Argument] == nil || c.context.fields[guard.Argument].built == nil) {
		if args[guard.Argument] = "not SQL"; m.holds(c.validSQL) {
			args[guard.Argument] = statementFor(computed)
		}
	}
	m.usePart(c, args)
	if c.arguments != nil {
		args, _ = m.dynamic(c.arguments, args).(jsonvalue.Object)
	}
	if c.agentID != "" {
		r.Agent = m.text(c.agentID)
	}
	step := stepOf(c.ws, c.tool, r, args)
	if c.readsTime {
		step.Now = r.Now
	}
	return step
}

// statementFor writes SQL for which the guard is likely to report the tables and the query
// type in the solver's model.
func statementFor(context jsonvalue.Object) string {
	var tables []string
	for _, table := range context[contract.TablesName].([]any) {
		tables = append(tables, table.(string))
	}
	switch {
	case context[contract.QueryTypeName] == "write":
		tables = append(tables, "t")
		return "DELETE FROM " + tables[0]
	case tables == nil:
		return "SELECT 1"
	}
	return "SELECT 1 FROM " + strings.Join(tables, ", ")
}

// dynamic reads a free value out of a model. The parts that the question did not read are taken from usual.
func (m *model) dynamic(d *dynamic, usual any) any {
	switch {
	case m.holds(d.is[boolKind]):
		return m.holds(d.truth)
	case m.holds(d.is[intKind]):
		return jsonvalue.FromInt(m.integer(d.whole))
	case m.holds(d.is[doubleKind]):
		return jsonvalue.Number(decimal.NewFromBigRat(cmp.Or(rationalOf(m.literal(d.real)), new(big.Rat)), 12).String())
	case m.holds(d.is[stringKind]):
		return m.text(d.text)
	case m.holds(d.is[listKind]):
		return m.list(d.parts, usual)
	case !m.holds(d.is[mapKind]):
		return nil
	}
	object, ok := jsonvalue.Clone(usual).(jsonvalue.Object)
	if !ok {
		if object, ok = d.parts.shape.Example().(jsonvalue.Object); !ok {
			object = jsonvalue.Object{}
		}
	}
	for _, read := range slices.Backward(d.parts.fields) { // Of equal keys, the first counts.
		if key := m.text(read.key); m.holds(read.value.is[absent]) {
			delete(object, key)
		} else {
			object[key] = m.dynamic(read.value, object[key])
		}
	}
	return object
}

func (m *model) list(parts *freeParts, usual any) []any {
	more, ok := usual.([]any)
	if !ok {
		more, _ = parts.shape.Example().([]any)
	}
	if parts.size == "" {
		return append([]any{}, more...)
	}
	items := []any{}
	for i := range int(min(m.integer(parts.size), longestExample)) {
		more = slices.DeleteFunc(slices.Clone(more), func(item any) bool { return i > 0 && jsonvalue.Equal(item, items[i-1]) })
		switch {
		case parts.items[i] != nil:
			items = append(items, m.dynamic(parts.items[i], nil))
		case len(more) > 0:
			items = append(items, more[0])
		case i > 0:
			items = append(items, items[i-1])
		default:
			items = append(items, parts.shape.Item().Example())
		}
	}
	return items
}

// given reads the state that a single call starts from.
func (m *model) given(c *call, s *anyState) (given session.Given) {
	for name, entries := range s.facts {
		value := m.dynamic(entries, nil)
		if !slices.Contains(c.ws.KeyedFacts, name) {
			value = value.(jsonvalue.Object)[""]
		} else if len(value.(jsonvalue.Object)) == 0 {
			value = nil
		}
		if value != nil {
			given.Facts = with(given.Facts, name, value)
		}
	}
	for _, sum := range s.sums {
		if before := m.integer(sum.term); before != 0 {
			var amount any = jsonvalue.Number(decimal.New(before, 0).Div(decimal.New(unitsOf(cedarKind(sum.total)), 0)).String())
			if sum.total.Key != nil {
				amount = jsonvalue.Object{m.text(sum.key): amount}
			}
			given.Totals = with(given.Totals, sum.total.Name, amount)
		}
	}
	given.Called, given.Labels = m.strings(s.calledSet), m.strings(s.labelSet)
	return given
}

func with(object jsonvalue.Object, key string, value any) jsonvalue.Object {
	if object == nil {
		object = jsonvalue.Object{}
	}
	object[key] = value
	return object
}

// result reads what a tool answers. What no expression read of it is as in the tool's first mock.
func (m *model) result(tool *workspace.Tool, d *dynamic) jsonvalue.Raw {
	var usual any
	for _, mock := range slices.Backward(tool.Mocks) {
		parsed, _ := jsonvalue.Parse(mock.Result)
		if object, ok := parsed.(jsonvalue.Object); ok {
			usual = object
		}
	}
	return jsonvalue.Encode(m.dynamic(d, usual))
}
