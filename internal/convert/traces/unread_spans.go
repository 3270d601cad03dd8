package traces

import "slices"

// spanSightings wait for the end of the import, since another span may give the same calls.
type spanSightings struct {
	seen []sighting
	file *traceFile
	line int
}

// sight notes what looks like a call in a model's output, and was not read as one.
func (t *spanTrace) sight(s span, output []event, file *traceFile) {
	read := accounted{}
	for _, e := range output {
		read.add(e.id, e.name)
	}
	var seen []sighting
	for _, key := range s.messageKeys(modelOutputKeys, "output.value") {
		for _, message := range objectsIn(unquoted(s.attributes[key])) {
			seen = append(seen, sightings(message, false, 0)...)
		}
	}
	if seen = slices.DeleteFunc(seen, func(one sighting) bool { return read[one] }); len(seen) > 0 {
		t.sighted = append(t.sighted, spanSightings{seen, file, file.line()})
	}
}

func (t *spanTrace) countUnread(calls []*spanCall) {
	read := accounted{}
	for _, c := range calls {
		read.add(c.id, c.name)
	}
	for _, s := range t.sighted {
		for range read.unread(s.seen) {
			s.file.unread.add(s.line)
		}
	}
}
