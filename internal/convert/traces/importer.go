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

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Formats names what an Importer reads.
const Formats = "the messages of OpenAI, Anthropic, Gemini, Bedrock, LangChain, Pydantic AI and the Vercel AI SDK; " +
	"OpenTelemetry, OpenInference, Langfuse and LangSmith traces; and the logs of Claude Code, Codex and Gemini CLI, as JSON or JSON Lines"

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

// Importer turns conversations and spans into Records, one a line. It must be closed.
type Importer struct {
	options Options
	out     io.Writer
	summary Summary
	labels  wording.Names
	files   []*traceFile

	// These are kept until Finish, since a later file may repeat or complete an earlier one.
	spans         spanSet
	requests      transcript
	hasRequests   bool
	requested     map[repeatKey][]*heldCall
	byFingerprint map[repeatKey]*heldCall
	origins       map[string]string // the agentLog.origin of each Codex session
}

// NewImporter returns an importer that writes to out.
func NewImporter(out io.Writer, options Options) *Importer {
	return &Importer{
		options: options, out: out, labels: wording.Names{}, summary: Summary{Warnings: []string{}},
		spans: spanSet{traces: map[string]*spanTrace{}}, requested: map[repeatKey][]*heldCall{}, byFingerprint: map[repeatKey]*heldCall{}, origins: map[string]string{},
	}
}

// Close removes the importer's temporary file.
func (im *Importer) Close() { im.spans.spool.close() }

var errUnknownFormat = errors.New("is in no known format")

// Import streams one file. Its name is used in messages and in the ids of its conversations.
func (im *Importer) Import(ctx context.Context, name string, r io.Reader) error {
	file, err := im.read(ctx, name, r)
	if err == nil {
		file.named = true
	}
	return err
}

func (im *Importer) read(ctx context.Context, name string, r io.Reader) (*traceFile, error) {
	// The label starts the ids of the file's conversations, so that a person can find their way back to it.
	stem := wording.Identifier(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), 40)
	file := &traceFile{importer: im, name: name, label: im.labels.Take(cmp.Or(stem, "trace"), ".")}
	if err := file.read(interruptible{ctx, r}); err != nil {
		return nil, err
	}
	if file.found+file.unread.count == 0 {
		return nil, fmt.Errorf("%s %w: dogwood imports %s", name, errUnknownFormat, Formats)
	}
	im.summary.Files++
	im.files = append(im.files, file)
	return file, nil
}

// Finish writes the calls that were held back, and returns the summary. Finding no call at all is an error, because
// an empty trace would replay as an all clear.
func (im *Importer) Finish() (Summary, error) {
	if err := cmp.Or(im.requests.end(), im.spans.write(im)); err != nil {
		return im.summary, err
	}
	unread := 0
	for _, file := range im.files {
		file.warn()
		if unread += file.unread.count; im.summary.Calls == 0 && file.torn.count > 0 {
			return im.summary, fmt.Errorf("found no tool calls, and line %d of %s is cut short or is not JSON", file.torn.line, file.name)
		}
	}
	switch {
	case im.summary.Calls > 0:
		return im.summary, nil
	case unread > 0:
		return im.summary, errors.New("found tool calls only in a form that is not read: dogwood imports " + Formats)
	}
	return im.summary, errors.New("found messages or spans, but no tool calls in them: dogwood imports " + Formats)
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

func (im *Importer) warn(name, message string) {
	im.summary.Warnings = append(im.summary.Warnings, name+": "+message)
}

// write completes the record, which holds the ids, with the call.
func (im *Importer) write(file string, record trace.Record, c call) error {
	record.V = trace.Version
	record.AgentID = cmp.Or(im.options.Agent, record.AgentID, c.host)
	if c.dir != "" {
		record.ContextTags = map[string]string{guard.DirTag: c.dir}
		if c.project != c.dir && c.project != "" { // Without the tag, the working folder is the project.
			record.ContextTags[guard.ProjectTag] = c.project
		}
	}
	record.ToolName = im.options.Prefix + c.name
	record.Parameters, record.Result = c.arguments, c.result
	record.ExecutionStatus = cmp.Or(c.status, trace.Unknown)
	if at := cmp.Or(c.at, im.options.Time); !at.IsZero() {
		record.Timestamp = trace.At(at)
	}
	line, err := record.Marshal()
	if err != nil {
		return fmt.Errorf("%s: call %s: %w", file, record.CallID, err)
	}
	if len(line) > trace.MaxLine {
		return fmt.Errorf("%s: call %s, to %.80q, is past the limit of 16 MiB for a trace line: shorten its result", file, record.CallID, c.name)
	}
	im.summary.Calls++
	switch record.ExecutionStatus {
	case trace.Failure:
		im.summary.Failed++
	case trace.Unknown:
		im.summary.Unanswered++
	}
	_, err = im.out.Write(append(line, '\n'))
	return err
}
