// Package traces turns other programs' recorded conversations and spans into records of calls.
package traces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Formats names what an Importer reads.
const Formats = "OpenAI chat messages, OpenAI Responses items, Anthropic messages, LangChain messages (Python or JS), " +
	"OpenTelemetry GenAI spans or OpenInference spans, as JSON or JSON Lines"

// Options supply what the files do not say.
type Options struct {
	Agent  string    // the caller of every call
	Time   time.Time // for calls that have no time of their own
	Prefix string    // put before every tool's name
}

// Summary says what was imported.
type Summary struct {
	Files      int      `json:"files"`
	Traces     int      `json:"traces"`
	Calls      int      `json:"calls"`
	Failed     int      `json:"failed"`
	Unanswered int      `json:"unanswered"`
	Warnings   []string `json:"warnings"`
}

// Importer turns conversations and spans into Records, one a line.
type Importer struct {
	options Options
	out     io.Writer
	summary Summary
	labels  wording.Names
	unread  int // calls that were seen and not read
}

// NewImporter returns an importer that writes to out.
func NewImporter(out io.Writer, options Options) *Importer {
	return &Importer{options: options, out: out, labels: map[string]bool{}, summary: Summary{Warnings: []string{}}}
}

// Import streams one file. Its name is used in messages and in the ids of its conversations.
func (t *Importer) Import(ctx context.Context, name string, r io.Reader) error {
	file := newTraceFile(t, name, interruptible{ctx, r})
	defer file.spans.spool.close()
	before := t.summary.Calls
	if err := file.read(); err != nil {
		return err
	}
	if file.found == 0 {
		return fmt.Errorf("%s is in no known format: dogwood imports %s", name, Formats)
	}
	t.summary.Files++
	t.unread += file.unread.count
	if t.summary.Calls == before && file.unread.count == 0 {
		t.warn(name, "it holds no tool calls")
	}
	file.warn()
	return nil
}

// interruptible ends a long import at its next read once the context is done.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}

// Finish sums up. Finding no call at all is an error, or an empty trace would
// replay as an all clear.
func (t *Importer) Finish() (Summary, error) {
	if t.summary.Calls == 0 && t.unread > 0 {
		return t.summary, errors.New("found tool calls only in a form that is not read: dogwood imports " + Formats)
	}
	if t.summary.Calls == 0 {
		return t.summary, errors.New("found messages or spans, but no tool calls in them: dogwood imports " + Formats)
	}
	return t.summary, nil
}

func (t *Importer) warn(name, message string) {
	t.summary.Warnings = append(t.summary.Warnings, name+": "+message)
}

// label starts the ids of a file's conversations, so that a person can find
// their way from a report back to the file.
func (t *Importer) label(name string) string {
	base := filepath.Base(name)
	return t.labels.Take(cmp.Or(wording.Identifier(strings.TrimSuffix(base, filepath.Ext(base)), 40), "trace"), ".")
}

// call is a tool call in any format.
type call struct {
	id        string // the provider's, which need not be unique
	rank      int    // how many calls of its batch had this id before it
	name      string
	arguments jsonvalue.Raw
	at        time.Time
	status    string // empty until it is answered
	result    jsonvalue.Raw
}

// write completes the record, which holds the ids, with the call.
func (t *Importer) write(file string, record trace.Record, c *call) error {
	record.V = trace.Version
	record.AgentID = cmp.Or(t.options.Agent, record.AgentID)
	record.ToolName = t.options.Prefix + c.name
	record.Parameters, record.Result = c.arguments, c.result
	record.ExecutionStatus = cmp.Or(c.status, trace.Unknown)
	if at := cmp.Or(c.at, t.options.Time); !at.IsZero() {
		record.Timestamp = trace.At(at)
	}
	line, err := record.Marshal()
	if err != nil {
		return fmt.Errorf("%s: call %s: %w", file, record.CallID, err)
	}
	if len(line) > trace.MaxLine {
		return fmt.Errorf("%s: call %s, to %.80q, is past the limit of 16 MiB for a trace line: shorten its result", file, record.CallID, c.name)
	}
	t.summary.Calls++
	switch record.ExecutionStatus {
	case trace.Failure:
		t.summary.Failed++
	case trace.Unknown:
		t.summary.Unanswered++
	}
	_, err = t.out.Write(append(line, '\n'))
	return err
}

// parameters returns arguments as an object if the engine would accept them as
// one, and otherwise as the model's own text, for the engine to refuse again.
func parameters(raw jsonvalue.Raw) jsonvalue.Raw {
	if raw == nil {
		return nil
	}
	text := unquoted(raw)
	if text.Kind() == '{' {
		if strict := strictJSON(text); strict != nil {
			return strict
		}
	}
	return jsonvalue.Quote(string(text))
}

// result returns what a tool answered. Text stays text, also when the format
// wraps it in content blocks.
func result(raw jsonvalue.Raw) jsonvalue.Raw {
	if raw == nil {
		return nil
	}
	if raw.Kind() == '"' {
		return jsonvalue.Quote(asText(raw))
	}
	if text, ok := textOfBlocks(asList(raw)); ok {
		return jsonvalue.Quote(text)
	}
	if strict := strictJSON(raw); strict != nil {
		return strict
	}
	return jsonvalue.Quote(string(raw))
}

func textOfBlocks(blocks []jsonvalue.Raw) (string, bool) {
	var texts []string
	for _, raw := range blocks {
		block := asFields(raw)
		if !strings.HasSuffix(block.text("type"), "text") || block["text"].Kind() != '"' {
			return "", false
		}
		texts = append(texts, block.text("text"))
	}
	return strings.Join(texts, "\n"), len(texts) > 0
}

// strictJSON compacts JSON that jsonvalue accepts, and returns nil for the rest.
func strictJSON(raw jsonvalue.Raw) jsonvalue.Raw {
	if _, err := jsonvalue.Parse(raw); err != nil {
		return nil
	}
	compact := raw.Clone()
	if compact.Compact() != nil {
		return nil
	}
	return compact
}
