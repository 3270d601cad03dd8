package names

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Entry describes a name.
type Entry struct{ Name, Type, Description string }

// builtIn are the names that no file of a workspace defines, by their parent.
var builtIn = map[string][]Entry{
	cel: {
		{"args", "map", "The arguments, with defaults and cleaned paths."}, {"user", "map", "The user for whom the agent calls."},
		{"agent", "string", "The agent's id."}, {"tags", "map", "The call's context_tags, which are only the caller's word."},
		{"vars", "map", "The vars of the settings."}, {"called", "list of string", "The tools that have succeeded in the session."},
		{"facts", "map", "What the session remembers."}, {"labels", "list of string", "What the model may have seen."}, {"now", "timestamp", "The time of the call."},
		{"tool_name", "string", "The tool that was called, which may be one that the default contract judges."},
		{"parts", "list of map", "The call's paths and commands, as policies see each in context.part."},
	},
	"result":   {{"result", "any", "The whole result. Text that holds JSON is that JSON."}},
	"error":    {{"error", "string", "The text of the tool's failure."}},
	"cel.user": {{"id", "string", ""}, {"tenant", "string", ""}, {"roles", "list of string", ""}},
	label:      {{contract.Untrusted, label, ""}, {contract.Private, label, ""}},
	action:     {{"invokeTool", action, "The only action."}},
	cedar: {
		{"principal", policy.AgentEntity, "The agent that calls."}, {"action", "Action", `Always Action::"invokeTool".`},
		{"resource", policy.ToolEntity, "The tool."}, {"context", "record", "The tool's arguments, derived values and totals."},
		{policy.ToolEntity, "entity type", ""}, {policy.GroupEntity, "entity type", ""}, {policy.AgentEntity, "entity type", ""}, {"Action", "entity type", ""},
	},
}

var methods = map[policy.Kind][]string{
	policy.SetOf:   {"contains", "containsAll", "containsAny", "isEmpty"},
	policy.Decimal: {"lessThan", "lessThanOrEqual", "greaterThan", "greaterThanOrEqual"},
}

// Describe says what a name is, and reports whether it is known.
func (x *Index) Describe(m *Mention) (Entry, bool) {
	entries := x.siblings(m)
	if at := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == m.name[len(m.name)-1] }); at >= 0 {
		return entries[at], true
	}
	return Entry{}, false
}

// siblings returns all the names that would be valid in place of a mention, sorted.
func (x *Index) siblings(m *Mention) []Entry {
	parent, tools := m.name[:len(m.name)-1], m.tools
	if tools == nil {
		tools = x.tools
	}
	entries := slices.Clone(builtIn[strings.Join(parent, ".")])
	switch {
	case slices.Equal(parent, name{cel}):
		entries = append(entries, builtIn[m.extra]...)
	case parent.under(args) || parent.under(result):
		for _, t := range tools {
			entries = append(entries, properties(shapeAt(t, parent))...)
		}
	case parent[0] == cedar && len(parent) > 1:
		if !parent.under(context) || len(tools) == 0 {
			tools = []*workspace.Tool{{}} // The other variables are the same for every tool.
		}
		for _, t := range tools {
			entries = append(entries, x.attributes(t, parent)...)
		}
	}
	return merged(entries, x.defined(m, parent), parent[0] != cedar && !parent.under(args) && !parent.under(result))
}

// defined returns the names that the workspace defines under a parent. Roles are never defined, and listing agents is
// optional, so for those any name that is mentioned counts.
func (x *Index) defined(m *Mention, parent name) (entries []Entry) {
	open := parent[0] == role || parent[0] == agent && x.ws.Settings.Agents == nil
	kind := strings.TrimSuffix(parent[len(parent)-1], "s")
	probe, seen := *m, map[string]bool{}
	for _, other := range x.inRules() {
		last := other.name[len(other.name)-1]
		if !other.Defines && !open || seen[last] {
			continue
		}
		if probe.name = parent.child(last); probe.sameAs(&other) {
			entry := Entry{Name: last, Type: kind}
			if other.about != nil && parent[0] != group && parent[0] != label {
				entry.Description = other.about()
			}
			entries, seen[last] = append(entries, entry), true
		}
	}
	return entries
}

// merged fills in the missing descriptions of the typed entries from the defined ones. If all is set, it also adds
// the defined names that have no typed entry.
func merged(typed, defined []Entry, all bool) []Entry {
	byName := map[string]Entry{}
	for _, e := range typed {
		if first, twice := byName[e.Name]; twice && !slices.Contains(strings.Split(first.Type, ", or "), e.Type) {
			first.Type += ", or " + e.Type
			byName[e.Name] = first
		} else if !twice {
			byName[e.Name] = e
		}
	}
	for _, e := range defined {
		if known, ok := byName[e.Name]; ok || all {
			byName[e.Name] = Entry{e.Name, cmp.Or(known.Type, e.Type), cmp.Or(known.Description, e.Description)}
		}
	}
	var entries []Entry
	for _, key := range jsonvalue.Keys(byName) {
		entries = append(entries, byName[key])
	}
	return entries
}

// shapeAt returns the shape of the field that a name under args or result refers to. For a list, it returns the shape
// of the items.
func shapeAt(t *workspace.Tool, n name) *schema.Shape {
	root := t.Input
	if n.under(result) {
		root = t.Output
	}
	if root == nil {
		return nil
	}
	shape := root.Shape
	for _, step := range n[2:] {
		shape = cmp.Or(shape.Property(step).Item(), shape.Property(step))
	}
	return shape
}

func properties(shape *schema.Shape) (entries []Entry) {
	if shape == nil {
		return nil
	}
	for key, property := range shape.Properties {
		entry := Entry{Name: key, Type: cmp.Or(property.Type(), "any")}
		if !slices.Contains(shape.Required, key) && property.Default == nil {
			entry.Type = "optional " + entry.Type
		}
		entries = append(entries, entry)
	}
	return entries
}

// attributes returns what can follow a Cedar value and a dot.
func (x *Index) attributes(t *workspace.Tool, of name) (entries []Entry) {
	value := policy.Variables(t.Cedar, x.ws.Settings.Vars)
	for _, step := range of[1:] {
		if value = value.Attributes[step].Type; value == nil {
			return nil
		}
	}
	for _, method := range methods[value.Kind] {
		entries = append(entries, Entry{Name: method, Type: "method"})
	}
	for key, attribute := range value.Attributes {
		entries = append(entries, Entry{Name: key, Type: attribute.String()})
	}
	return entries
}
