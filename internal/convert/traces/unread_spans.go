package traces

import (
	"cmp"
	"slices"
	"strings"
)

// sightings finds what looks like a call in a span that is not read as a tool's.
func (s span) sightings() (seen []sighting) {
	a := s.attributes
	if name := a.text("ai.toolCall.name"); name != "" {
		return []sighting{{a.text("ai.toolCall.id"), name}}
	}
	for key, raw := range a {
		if (strings.HasSuffix(key, "kind") || strings.HasSuffix(key, "spanType") || strings.HasSuffix(key, "observation.type")) &&
			key != openInferenceKind && strings.EqualFold(strings.Trim(asText(raw), `"`), "tool") {
			return []sighting{{name: cmp.Or(a.text(toolNameKeys...), s.name)}}
		}
	}
	for _, key := range []string{"gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "ai.response.toolCalls"} {
		for _, message := range objectsIn(unquoted(a[key])) {
			seen = append(seen, sightings(message, strings.HasSuffix(key, "toolCalls"), 0)...)
		}
	}
	return seen
}

// spanSightings wait for the end of the file, since another span may give the same calls.
type spanSightings struct {
	seen []sighting
	line int
}

func (t *spanTrace) sight(s span, output []event, line func() int) {
	read := accounted{}
	for _, e := range output {
		if e.name != "" {
			read.add(e.id, e.name)
		}
	}
	if seen := slices.DeleteFunc(s.sightings(), func(one sighting) bool { return read[one] }); len(seen) > 0 {
		t.sighted = append(t.sighted, spanSightings{seen, line()})
	}
}

func (t *spanTrace) countUnread(calls []*spanCall, into *tally) {
	read := accounted{}
	for _, c := range calls {
		read.add(c.id, c.name)
	}
	for _, s := range t.sighted {
		n := read.unread(s.seen)
		if n > 0 && (into.count == 0 || s.line < into.line) {
			into.line = s.line
		}
		into.count += n
	}
}
