package traces

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// The marks of a call are loose on purpose: they must find formats that no reader knows.
var (
	callKey  = lazy.Regexp(`(?i)^(tool|function)[-_]?(call|use|invocation)s?$`)
	callType = lazy.Regexp(`(?i)(tool|function)[-_]?(call|use)$`)
	// answerMark is the role, type or key of a result.
	answerMark = lazy.Regexp(`(?i)^(tool|function)$|(tool|function|call)[-_]?(result|response|output)s?$`)
	// dataKeys hold schemas or a tool's own data, which may look like anything.
	dataKeys = []string{"tools", "functions", "toolConfig", "properties", "arguments", "args", "metadata"}
)

// sighting is something that looks like a call.
type sighting struct{ id, name string }

func sightingOf(object fields) sighting {
	return sighting{
		id:   object.text("call_id", "toolCallId", "toolUseId", "id"),
		name: cmp.Or(object.object("function", "custom").text("name"), object.text("name", "toolName")),
	}
}

// sightings finds what looks like a call, in any format. isCall says that the
// object stands under a key such as toolUse.
func sightings(object fields, isCall bool, depth int) (seen []sighting) {
	const deepest = 8
	kind, role := object.text("type"), object.text("role")
	switch {
	case len(object) == 0 || depth > deepest:
		return nil
	case isCall, callType.MatchString(kind),
		strings.HasSuffix(kind, "_call") && object.has("call_id", "status"):
		return []sighting{sightingOf(object)}
	case answerMark.MatchString(kind), answerMark.MatchString(role):
		return nil
	case object.has("toolCallId") && object.has("input", "args"):
		return []sighting{sightingOf(object)}
	case role == "assistant" && !object.has("tool_calls"): // Open models write their calls in the text.
		seen = make([]sighting, strings.Count(object.text("content"), "<tool_call>"))
	}
	for key, raw := range object {
		// Beside functions, function_call is the choice that a request forces.
		if slices.Contains(dataKeys, key) || key == "function_call" && object.has("functions") {
			continue
		}
		isCall := callKey.MatchString(key)
		if isCall {
			raw = unquoted(raw)
		}
		if parts := objectsIn(raw); len(parts) > 0 && !answerMark.MatchString(key) {
			for _, part := range parts {
				seen = append(seen, sightings(part, isCall, depth+1)...)
			}
		}
	}
	return seen
}

// objectsIn returns an object, or the objects in a list.
func objectsIn(raw jsonvalue.Raw) []fields {
	if raw.Kind() == '{' {
		return []fields{asFields(raw)}
	}
	return asObjects(raw)
}

// accounted holds the calls that were read or warned of, since a log often
// spells one call twice.
type accounted map[sighting]bool

func (a accounted) add(id, name string) {
	a[sighting{id, name}], a[sighting{name: name}] = true, true
	if id != "" {
		a[sighting{id: id}] = true
	}
}

// unread counts the sightings that are new.
func (a accounted) unread(seen []sighting) (n int) {
	for _, s := range seen {
		if !a[s] {
			n++
			a[s] = s.id != ""
		}
	}
	return n
}
