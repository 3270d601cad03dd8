package traces

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// These patterns are loose on purpose: they must find calls in formats that no reader knows, to warn of them.
var (
	callKey  = lazy.Regexp(`(?i)^(tool|function)[-_]?(call|use|invocation)s?$`)
	callType = lazy.Regexp(`(?i)(tool|function)[-_]?(call|use)$`)
	// answerMark is the role, type or key of a result.
	answerMark = lazy.Regexp(`(?i)^(tool|function)$|(tool|function|call)[-_]?(result|response|output)s?$`)
	// dataKeys hold schemas or a tool's own data, which may look like anything.
	dataKeys = []string{"tools", "functions", "toolConfig", "properties", "arguments", "args", "metadata"}
)

// possibleCall is something that looks like a call, whether or not a reader understood it.
type possibleCall struct{ id, name string }

func possibleCallOf(object fields) possibleCall {
	return possibleCall{
		id:   object.text("call_id", "toolCallId", "toolUseId", "id"),
		name: cmp.Or(object.object("function", "custom").text("name"), object.text("name", "toolName")),
	}
}

// possibleCalls finds what looks like a call, in any format. isCall says that the object is under a key such as
// toolUse.
func possibleCalls(object fields, isCall bool, depth int) (seen []possibleCall) {
	const deepest = 8
	kind, role := object.text("type"), object.text("role")
	switch {
	case len(object) == 0 || depth > deepest:
		return nil
	case isCall, callType.MatchString(kind),
		strings.HasSuffix(kind, "_call") && object.has("call_id", "status"):
		return []possibleCall{possibleCallOf(object)}
	case answerMark.MatchString(kind), answerMark.MatchString(role):
		return nil
	case object.has("toolCallId") && object.has("input", "args"):
		return []possibleCall{possibleCallOf(object)}
	case role == "assistant" && !object.has("tool_calls"): // Open models write their calls in the text.
		seen = make([]possibleCall, strings.Count(object.text("content"), "<tool_call>"))
	}
	for key, raw := range object {
		// Next to a list of functions, function_call is not a call: it is the request's choice of function.
		if slices.Contains(dataKeys, key) || key == "function_call" && object.has("functions") {
			continue
		}
		isCall := callKey.MatchString(key)
		if isCall {
			raw = unquoted(raw)
		}
		if parts := objectsIn(raw); len(parts) > 0 && !answerMark.MatchString(key) {
			for _, part := range parts {
				seen = append(seen, possibleCalls(part, isCall, depth+1)...)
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

// knownCalls holds the calls that were read or already warned of, since a log often has one call in two forms.
type knownCalls map[possibleCall]bool

func (a knownCalls) add(id, name string) {
	a[possibleCall{id, name}], a[possibleCall{name: name}] = true, true
	if id != "" {
		a[possibleCall{id: id}] = true
	}
}

// unread counts the possible calls that are not known yet, and adds them.
func (a knownCalls) unread(seen []possibleCall) (n int) {
	for _, s := range seen {
		if !a[s] {
			n++
			a[s] = s.id != ""
		}
	}
	return n
}
