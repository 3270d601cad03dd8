package traces

import "fmt"

// tally counts things that were left out, and remembers where the first was.
type tally struct{ count, line int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 || line < t.line {
		t.line = line
	}
}

// leftOut counts the things in a file that were not imported.
type leftOut struct {
	torn, skipped, unread, nameless, orphans, badTimes tally
	withoutArguments                                   int
}

func (f *traceFile) note(t *tally) {
	if t.count == 0 {
		t.line = f.line() // Only the first line is kept, since finding it scans the window.
	}
	t.count++
}

// noteUnread counts the things in an object that look like calls but were not read as calls.
func (f *traceFile) noteUnread(object fields, events []event, own *transcript) {
	seen := possibleCalls(object, false, 0)
	if len(seen) == 0 {
		return
	}
	read := knownCalls{}
	for _, e := range events {
		if e.kind == isCall {
			read.add(e.id, e.name)
		}
	}
	for _, c := range own.conversations {
		for _, made := range c.queue {
			read.add(made.id, made.name)
		}
	}
	for range read.unread(seen) {
		f.note(&f.unread)
	}
}

func (f *traceFile) warn() {
	if f.named && f.calls+f.unread.count == 0 {
		f.importer.warn(f.name, "it holds no tool calls")
	}
	if f.agent.host != "" {
		f.skipped = tally{} // An agent keeps many notes of its own in its log.
	}
	for _, left := range []struct {
		tally
		what string
	}{
		{f.torn, "lines that are cut short or are not JSON"},
		{f.skipped, "values in no known format"},
		{f.unread, "calls in a form that is not read"},
		{f.nameless, "calls that name no tool"},
		{f.orphans, "results that answer no call"},
		{f.badTimes, "times that are not like 2026-01-31T09:00:00Z or a count since 1970"},
	} {
		if left.count > 0 {
			f.importer.warn(f.name, fmt.Sprintf("left out %s: %d, the first ending on line %d", left.what, left.count, left.line))
		}
	}
	if n := f.withoutArguments; n > 0 && f.agent.host != "" {
		f.importer.warn(f.name, fmt.Sprintf("calls whose arguments the log does not hold: %d; replay refuses them", n))
	} else if n > 0 {
		f.importer.warn(f.name, fmt.Sprintf("tool spans that do not record their arguments: %d; turn on content capture in the instrumentation", n))
	}
}
