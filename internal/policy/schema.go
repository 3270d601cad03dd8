package policy

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Schema returns the Cedar schema of calls to a tool, for Cedar's own validator.
// Arguments with no Cedar type are left out.
func Schema(tool *Tool, vars jsonvalue.Object) string {
	w := schemaWriter{uses: map[*Type]int{}, names: map[*Type]string{}}
	w.count(tool.contextType())
	principal, resource := w.text(principalType(vars), ""), w.text(resourceType, "")
	context := w.text(tool.contextType(), "  ")
	return fmt.Sprintf(`// The calls of %s %d.%d.%d.
%sentity Agent %s tags String;

entity ToolGroup;

entity Tool in [ToolGroup] %s;

action invokeTool appliesTo {
  principal: Agent,
  resource: Tool,
  context: %s
};
`, nameText(tool.Name), tool.Major, tool.Minor, tool.Patch, w.shared.String(), principal, resource, context)
}

// schemaWriter gives a name to each record that is used twice, since writing it
// out each time can take exponential space.
type schemaWriter struct {
	uses   map[*Type]int
	names  map[*Type]string
	shared strings.Builder
}

func (w *schemaWriter) count(t *Type) {
	switch t.kind() {
	case SetOf:
		w.count(t.Element)
	case Record:
		if w.uses[t]++; w.uses[t] == 1 {
			for _, attribute := range t.Attributes {
				w.count(attribute.Type)
			}
		}
	default:
	}
}

func (w *schemaWriter) text(t *Type, indent string) string {
	switch {
	case t.Kind == SetOf:
		return "Set<" + w.text(t.Element, indent) + ">"
	case t.Kind == unknown:
		return "String" // The element of an empty list.
	case t.Kind != Record:
		_, name, _ := strings.Cut(t.describe(), " ")
		return name
	case w.uses[t] < 2:
		return w.record(t, indent)
	case w.names[t] == "":
		body := w.record(t, "")
		w.names[t] = fmt.Sprintf("Shared%d", len(w.names)+1)
		fmt.Fprintf(&w.shared, "type %s = %s;\n\n", w.names[t], body)
	}
	return w.names[t]
}

func (w *schemaWriter) record(t *Type, indent string) string {
	var lines []string
	for _, name := range jsonvalue.Keys(t.Attributes) {
		attribute, mark := t.Attributes[name], ""
		if attribute.Optional {
			mark = "?"
		}
		if !attribute.Type.untyped() {
			lines = append(lines, fmt.Sprintf("%s  %s%s: %s", indent, nameText(name), mark, w.text(attribute.Type, indent+"  ")))
		}
	}
	if len(lines) == 0 {
		return "{}"
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n" + indent + "}"
}
