package prove

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// model reads values out of the solver's last answer.
type model struct {
	*encoder
	literal func(term string) string
	err     error
}

func (m *model) holds(term string) bool  { return m.literal(term) == yes }
func (m *model) text(term string) string { return m.unquote(m.literal(term)) }

// request reads what policies see of a call. What the question did not read is as in a plain call.
func (m *model) request(c *call) *policy.Request {
	r := plainCall(c.move)
	for name, into := range map[string]*string{"id": &r.User, "tenant": &r.Tenant} {
		if v := c.user.fields[name].built; v != nil {
			*into = m.text(v.term)
		}
	}
	m.overlay(r.Context, c.context, c.tool.Cedar.Context, c.tool.Input.Shape)
	if roles := c.user.fields["roles"].built; roles != nil {
		r.Roles = m.strings(roles.set)
	}
	if called := c.principal["called"].built; called != nil {
		r.Called = m.strings(called.set)
	}
	if labels := c.principal["labels"].built; labels != nil {
		r.Labels = m.strings(labels.set)
	}
	if c.readsTime {
		r.Now = time.UnixMilli(m.integer(c.now.built.term)).UTC()
	}
	if tags := c.tags.built; tags != nil {
		r.Tags = map[string]string{}
		for _, name := range m.members(tags.set) {
			r.Tags[m.text(name.term)] = m.text("(" + c.tag + " " + name.term + ")")
		}
	}
	return r
}

func (m *model) integer(term string) int64 {
	if n := integerOf(m.literal(term)); n != nil {
		return n.Int64()
	}
	return 0
}

func (m *model) members(s *set) []*value {
	if s == nil {
		return nil
	}
	candidates := s.items
	if s.universe != nil {
		candidates = s.universe.members
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(item *value) bool { return !m.holds(s.has(item)) })
}

func (m *model) strings(s *set) []string {
	var texts []string
	for _, item := range m.members(s) {
		texts = append(texts, m.text(item.term))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (m *model) json(v *value, typ *policy.Type, shape *schema.Shape) any {
	switch typ.Kind {
	case policy.Boolean:
		return m.holds(v.term)
	case policy.String:
		return m.text(v.term)
	case policy.Long:
		return jsonvalue.FromInt(m.integer(v.term))
	case policy.Decimal:
		return jsonvalue.Number(decimal.New(m.integer(v.term), -decimalPlaces).String())
	case policy.SetOf:
		items := []any{}
		for _, member := range m.members(v.set) {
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
		case f == nil || !m.holds(f.present):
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
