package traces

import (
	"bufio"
	"errors"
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
	historyKeys = []string{"messages", "traj", "trajectory", "history", "chat_history", "conversation", "contents"}
	// collectionKeys hold a list of conversations or spans, or of further envelopes.
	collectionKeys = []string{
		"conversations", "simulations", "sessions", "runs", "results", "data", "traces", "spans", "batches", "observations", "child_runs",
		"resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "resource_spans", "scope_spans", "instrumentation_library_spans",
	}
	// envelopeKeys hold one envelope, as in the answers of Tempo and Jaeger.
	envelopeKeys = []string{"trace", "result"}
)

// traceFile walks the JSON of one file. It enters the lists that can be of any
// length, and holds only one of their items at a time.
type traceFile struct {
	importer    *Importer
	name, label string
	named       bool // the user named it, rather than a folder that holds it
	text        *window
	decoder     *jsontext.Decoder // reads the file, or the value that search is looking into
	searching   int               // how deeply calls of search are nested
	agent       agentLog

	conversations int
	found         int // how many messages, spans and conversations were recognised
	calls         int
	leftOut
}

func (f *traceFile) line() int { return f.text.position(f.text.consumed()).line }

func (f *traceFile) read(r io.Reader) error {
	lines := &tornLineFilter{reader: bufio.NewReaderSize(source.Decode(r), 64<<10), torn: &tally{}}
	f.text = &window{reader: lines, start: linePosition{line: 1, column: 1}}
	f.decoder = jsontext.NewDecoder(f.text, lenient)
	f.text.consumed = f.decoder.InputOffset
	defer func() { f.text, f.decoder, f.torn = nil, nil, *lines.torn }() // The file is kept for its warnings.
	// Messages at the top level of the file, one to a line, form one transcript.
	loose := &transcript{file: f}
	for f.decoder.PeekKind() != 0 {
		if err := f.value(loose); err != nil {
			return f.explain(err)
		}
	}
	if _, err := f.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return f.explain(err)
	}
	return loose.end()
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

// members reads an object. It walks the lists that are known to hold messages or
// spans, and returns the other members, with their names in order.
func (f *traceFile) members(own *transcript) (object fields, names []string, err error) {
	object = fields{}
	err = f.each('}', func() error {
		token, err := f.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		switch kind := f.decoder.PeekKind(); {
		case kind == '[' && slices.Contains(historyKeys, name):
			object[name] = walked
			return f.list(own)
		case kind == '[' && slices.Contains(collectionKeys, name):
			object[name] = walked
			return f.value(own)
		case kind == '{' && slices.Contains(envelopeKeys, name):
			return f.tentatively(func() error { return f.object(own) })
		}
		raw, err := f.decoder.ReadValue()
		if err == nil && !utf8.Valid(raw) {
			err = errNotUTF8
		}
		object[name], names = raw.Clone(), append(names, name)
		return err
	})
	return object, names, err
}

// walked replaces a list that members has already read.
var walked = jsonvalue.Raw("[]")

// tentatively runs look on a value that may hold anything. If it finds no message there, nothing in the value is
// counted as left out.
func (f *traceFile) tentatively(look func() error) error {
	found, before := f.found, f.leftOut
	err := look()
	if f.found == found {
		f.leftOut = before
	}
	return err
}
