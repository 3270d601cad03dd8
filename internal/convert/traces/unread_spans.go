package traces

import "slices"

// spanPossibleCalls are kept until the end of the import, since another span may give the same calls in a known form.
type spanPossibleCalls struct {
	seen []possibleCall
	file *traceFile
	line int
}

// notePossibleCalls records what looks like a call in a model's output but was not read as one.
func (t *spanTrace) notePossibleCalls(s span, output []event, file *traceFile) {
	read := knownCalls{}
	for _, e := range output {
		read.add(e.id, e.name)
	}
	var seen []possibleCall
	for _, key := range s.messageKeys(modelOutputKeys, "output.value") {
		for _, message := range objectsIn(unquoted(s.attributes[key])) {
			seen = append(seen, possibleCalls(message, false, 0)...)
		}
	}
	if seen = slices.DeleteFunc(seen, func(one possibleCall) bool { return read[one] }); len(seen) > 0 {
		t.unreadInSpans = append(t.unreadInSpans, spanPossibleCalls{seen, file, file.line()})
	}
}

func (t *spanTrace) countUnread(calls []*spanCall) {
	read := knownCalls{}
	for _, c := range calls {
		read.add(c.id, c.name)
	}
	for _, s := range t.unreadInSpans {
		for range read.unread(s.seen) {
			s.file.unread.add(s.line)
		}
	}
}
