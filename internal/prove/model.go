package prove

import (
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// model reads a call out of the solver's last answer.
type model struct {
	*encoder
	evaluate func(term string) (string, error)
	err      error
}

// request returns that call. What the question did not read is as in the plain call.
func (e *encoder) request(ctx context.Context, s *solver, plain *policy.Request) (*policy.Request, error) {
	m := &model{encoder: e, evaluate: func(term string) (string, error) { return s.evaluate(ctx, term) }}
	r := clone(plain)
	m.overlay(r.Context, e.context, e.tool.Cedar.Context, e.tool.Input.Shape)
	if user := e.call.fields["user"].built; user != nil {
		if id := user.fields["id"].built; id != nil {
			r.User = m.unquote(m.literal(id.term))
		}
		if tenant := user.fields["tenant"].built; tenant != nil {
			r.Tenant = m.unquote(m.literal(tenant.term))
		}
		if roles := user.fields["roles"].built; roles != nil {
			r.Roles = m.strings(roles)
		}
	}
	if called := e.call.fields["called"].built; called != nil {
		r.Called = m.strings(called)
	}
	if now := e.call.fields["now"].built; now != nil {
		r.Now = time.UnixMilli(m.integer(now.term)).UTC()
	}
	if tags := e.call.fields["tags"].built; tags != nil {
		r.Tags = map[string]string{}
		for _, name := range m.members(tags) {
			r.Tags[m.unquote(m.literal(name.term))] = m.unquote(m.literal("(" + e.tag + " " + name.term + ")"))
		}
	}
	return r, m.err
}

func (m *model) literal(term string) string {
	if m.err == nil && !isLiteral(term) {
		term, m.err = m.evaluate(term)
	}
	return term
}

func (m *model) integer(term string) int64 {
	if n := integerOf(m.literal(term)); n != nil {
		return n.Int64()
	}
	return 0
}

func (m *model) members(v *value) []*value {
	if v.set.universe == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.set.universe.members), func(item *value) bool { return m.literal(v.set.has(item)) != yes })
}

func (m *model) strings(v *value) []string {
	var texts []string
	for _, item := range m.members(v) {
		texts = append(texts, m.unquote(m.literal(item.term)))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (m *model) json(v *value, typ *policy.Type, shape *schema.Shape) any {
	switch typ.Kind {
	case policy.Boolean:
		return m.literal(v.term) == yes
	case policy.String:
		return m.unquote(m.literal(v.term))
	case policy.Long:
		return jsonvalue.FromInt(m.integer(v.term))
	case policy.Decimal:
		return jsonvalue.Number(decimal.New(m.integer(v.term), -decimalPlaces).String())
	case policy.SetOf:
		items := []any{}
		for _, member := range m.members(v) {
			item := m.json(member, typ.Element, shape.Item())
			if !slices.ContainsFunc(items, func(other any) bool { return jsonvalue.Equal(item, other) }) {
				items = append(items, item)
			}
		}
		return items
	default:
		object, ok := sample(typ, shape).(jsonvalue.Object)
		if !ok {
			object = jsonvalue.Object{}
		}
		m.overlay(object, v, typ, shape)
		return object
	}
}

// overlay sets the attributes that the question read or tested.
func (m *model) overlay(object jsonvalue.Object, record *value, typ *policy.Type, shape *schema.Shape) {
	for _, name := range jsonvalue.Keys(typ.Attributes) {
		f, attribute, property := record.fields[name], typ.Attributes[name], propertyOf(shape, name)
		switch {
		case !typed(attribute.Type) || f != nil && !f.tested && f.built == nil:
		case f == nil || m.literal(f.present) != yes:
			if delete(object, name); property != nil && (property.Default != nil || slices.Contains(shape.Required, name)) {
				object[name] = nil
			}
		case f.built != nil:
			object[name] = m.json(f.built, attribute.Type, property)
		case object[name] == nil:
			object[name] = sample(attribute.Type, property)
		}
	}
}
