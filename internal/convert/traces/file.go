package traces

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var (
	// historyKeys hold the messages of one conversation.
	historyKeys = []string{"messages", "traj", "trajectory", "history", "chat_history", "conversation"}
	// collectionKeys hold a list of conversations or spans, or of further envelopes.
	collectionKeys = []string{
		"conversations", "simulations", "sessions", "runs", "results", "data", "traces", "spans", "batches",
		"resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "resource_spans", "scope_spans", "instrumentation_library_spans",
	}
	// envelopeKeys hold one envelope, as in the answers of Tempo and Jaeger.
	envelopeKeys = []string{"trace", "result"}
)

// traceFile walks the JSON of one file. It enters the lists that can be of any
// length, and holds only one of their items at a time.
type traceFile struct {
	importer *Importer
	name     string
	label    string
	text     *window
	decoder  *jsontext.Decoder
	spans    spanSet

	conversations int
	found         int // messages, spans and conversations
	skipped       tally
	unread        tally
	nameless      tally
	orphans       tally
	badTimes      tally
}

// tally counts things that were left out, and remembers where the first was.
type tally struct{ count, line int }

func (f *traceFile) note(t *tally) {
	if t.count++; t.count == 1 {
		t.line = f.line()
	}
}

func (f *traceFile) line() int { return f.text.position(f.decoder.InputOffset()).line }

// noteUnread counts what looks like a call in an object, and is not among the
// events or the messages that were read from it.
func (f *traceFile) noteUnread(object fields, events []event, own *transcript) {
	seen := sightings(object, false, 0)
	if len(seen) == 0 {
		return
	}
	read := accounted{}
	for _, e := range events {
		if !e.isAnswer {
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
	for _, left := range []struct {
		tally
		what string
	}{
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
	if n := f.spans.withoutArguments; n > 0 {
		f.importer.warn(f.name, fmt.Sprintf("tool spans that do not record their arguments: %d; turn on content capture in the instrumentation", n))
	}
}

func newTraceFile(importer *Importer, name string, r io.Reader) *traceFile {
	f := &traceFile{importer: importer, name: name, label: importer.label(name)}
	f.text = &window{reader: source.Decode(r), start: linePosition{line: 1, column: 1}}
	f.decoder = jsontext.NewDecoder(f.text, lenient)
	f.text.consumed = f.decoder.InputOffset
	return f
}

func (f *traceFile) read() error {
	// Messages that stand one to a line are one transcript.
	loose := &transcript{file: f}
	for f.decoder.PeekKind() != 0 {
		if err := f.value(loose); err != nil {
			return f.explain(err)
		}
	}
	if _, err := f.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return f.explain(err)
	}
	if err := loose.end(); err != nil {
		return err
	}
	return f.spans.write(f)
}

var errNotUTF8 = errors.New("the file is not UTF-8 text")

func (f *traceFile) explain(err error) error {
	_, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	rule, fix := "syntax", "correct the JSON here, which allows no comments, trailing commas or NaN"
	syntax := jsonvalue.Explain(err, int(f.decoder.InputOffset()))
	message, line := syntax.Error(), f.text.lineAt(int64(syntax.Offset))
	switch {
	case errors.Is(err, errNotUTF8), isSyntax && strings.Contains(line, "\x00"):
		rule, message, fix = "file-encoding", errNotUTF8.Error(), source.FixEncoding
	case errors.Is(err, jsonvalue.ErrTooDeep):
		rule, fix = "file-limit", "flatten the value"
	case !isSyntax && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case f.found == 0:
		fix += "; dogwood imports " + Formats
	}
	at := f.text.position(int64(syntax.Offset))
	return source.Diagnostics{{
		Rule: rule, Severity: source.Error, File: f.name, Line: at.line, Column: at.column,
		Message: message, Fix: fix, SourceLine: line,
	}}
}

// value reads the next value. If it is a message, it belongs to the transcript around it.
func (f *traceFile) value(around *transcript) error {
	switch f.decoder.PeekKind() {
	case '[':
		own := &transcript{file: f}
		if err := f.list(own); err != nil {
			return err
		}
		return own.end()
	case '{':
		return f.object(around)
	}
	if err := f.decoder.SkipValue(); err != nil {
		return err
	}
	f.note(&f.skipped)
	return nil
}

// each enters a list or an object, and calls read until its end.
func (f *traceFile) each(end jsontext.Kind, read func() error) error {
	if _, err := f.decoder.ReadToken(); err != nil {
		return err
	}
	if f.decoder.StackDepth() > jsonvalue.MaxDepth {
		return jsonvalue.ErrTooDeep
	}
	for f.decoder.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := f.decoder.ReadToken()
	return err
}

func (f *traceFile) list(into *transcript) error {
	return f.each(']', func() error { return f.value(into) })
}

func (f *traceFile) object(around *transcript) error {
	object, own, before, entered := fields{}, &transcript{file: f}, f.found, false
	err := f.each('}', func() error {
		token, err := f.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		switch kind := f.decoder.PeekKind(); {
		case kind == '[' && slices.Contains(historyKeys, name):
			entered = true
			return f.list(own)
		case kind == '[' && slices.Contains(collectionKeys, name):
			entered = true
			return f.value(own)
		case kind == '{' && slices.Contains(envelopeKeys, name):
			return f.envelope(own)
		}
		raw, err := f.decoder.ReadValue()
		if err == nil && !utf8.Valid(raw) {
			err = errNotUTF8
		}
		object[name] = raw.Clone()
		return err
	})
	if err != nil {
		return err
	}
	if isSpan(object) {
		f.found++
		return f.spans.add(object, f.line)
	}
	if text := object.text(timeKeys...); text != "" && text != "0" && object.time(timeKeys...).IsZero() {
		f.note(&f.badTimes)
	}
	if events, ok := readMessage(object); ok && f.found == before {
		f.found++
		f.noteUnread(object, events, own)
		c := around.of(object.text(sessionKeys...))
		c.batch.rank(object, events)
		return around.add(c, events)
	}
	events, ok := readExchange(object, 0)
	f.noteUnread(object, events, own)
	if ok {
		f.found++
		if err := own.add(own.of(""), events); err != nil {
			return err
		}
	}
	if f.found == before && !entered {
		f.note(&f.skipped)
	}
	if object.has(timeKeys...) {
		own.date(object.time(timeKeys...))
	}
	return own.end()
}

// envelope looks inside a member whose name is too common for it to count as
// left out when it holds something else.
func (f *traceFile) envelope(around *transcript) error {
	found, skipped := f.found, f.skipped
	err := f.object(around)
	if f.found == found {
		f.skipped = skipped
	}
	return err
}
