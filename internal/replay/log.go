package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// history says how much is known of the calls before those that are reported.
type history struct {
	// lookBack is how far before the reported sessions the log has been read.
	lookBack time.Duration
	// more is true if the log can be read further back. whole is true if the log has every call of
	// the period that was read.
	more, whole bool
}

// forEver stands for the window of a total that has no window.
const forEver = time.Duration(math.MaxInt64)

// needsHistory is the error that ends a pass when a call cannot be judged without reading earlier calls.
type needsHistory struct{ lookBack time.Duration }

func (*needsHistory) Error() string { return "replay needs earlier calls" }

// Log replays the audit log's calls, with their evidence. The error is ErrNoInput if none matches.
//
// Most records state their totals, so it first reads only the sessions that it
// reports, and goes further back when a total has to be rebuilt.
func Log(ctx context.Context, ws *workspace.Workspace, log *audit.Source, evidence *audit.Evidence, options Options) (*Result, error) {
	window := audit.Window{Since: options.Since, Until: options.Until}
	records, known := log.Within(ctx, window), history{more: true}
	switch {
	case options.TraceID != "":
		records = log.Trace(ctx, options.TraceID)
	case options.SessionID != "":
		records = log.Session(ctx, options.SessionID)
	case options.Since.IsZero():
		known = history{lookBack: forEver, whole: log.HasAllSince(time.Time{})}
	}
	t, err := newSpool()
	if err != nil {
		return nil, err
	}
	defer t.close()
	read := &logCopy{textFile: t, log: log, ws: ws, sessions: map[audit.Session]bool{}, earliest: math.MaxInt64}
	if err := read.add(records); err != nil {
		return nil, err
	}
	// A record holds arguments and facts beside a result of the largest size.
	p := &pass{job: &job{Options: options, ws: ws}, lineLimit: 8 * trace.MaxLine, history: known, evidence: evidence, decideSince: read.earliest.Time()}
	last := read.latest.Time()
	if options.namesID() && read.longestWindow > 0 { // The user's other calls may end otherwise today too.
		if p.decideSince, err = read.addEarlier(ctx, read.earliest.Time(), last, read.longestWindow); err != nil {
			return nil, err
		}
	}
	for first := read.earliest.Time(); ; evidence.Reset() {
		p.inputs = []*input{{textFile: t}}
		result, err := p.run(ctx)
		needs, incomplete := errors.AsType[*needsHistory](err)
		if err == nil && result.Summary.Calls == 0 {
			return nil, ErrNoInput
		} else if !incomplete {
			return result, err
		}
		since, err := read.addEarlier(ctx, first, last, needs.lookBack)
		if err != nil {
			return nil, err
		}
		p.history = history{lookBack: needs.lookBack, more: true, whole: log.HasAllSince(since)}
	}
}

// logCopy is a temporary file of the sessions that have been copied out of the audit log. A record's evidence stays
// encrypted until the record is replayed.
type logCopy struct {
	*textFile
	log *audit.Source
	ws  *workspace.Workspace

	sessions         map[audit.Session]bool
	earliest, latest trace.Millis
	// longestWindow is the longest window of any wide total or label, among the calls that
	// another workspace decided.
	longestWindow time.Duration
}

// addEarlier adds the sessions that can share a total with those already copied, starting back before first. It
// returns the time from which it read.
func (r *logCopy) addEarlier(ctx context.Context, first, last time.Time, back time.Duration) (time.Time, error) {
	window := audit.Window{Until: last.Add(time.Millisecond)}
	if back != forEver {
		window.Since = first.Add(-back)
	}
	var users, tenants []string
	for session := range r.sessions {
		users, tenants = append(users, session.User), append(tenants, session.Tenant)
	}
	switch sharingOf(r.ws) {
	case shareUser:
		return window.Since, r.add(r.log.OfUsers(ctx, window, users))
	case shareTenant:
		return window.Since, r.add(r.log.OfTenants(ctx, window, tenants))
	}
	return window.Since, r.add(r.log.Within(ctx, window))
}

// add copies the records whose sessions have not been copied yet.
func (r *logCopy) add(records audit.Records) error {
	had := maps.Clone(r.sessions)
	return r.append(func(w io.Writer) error {
		for record, err := range records {
			if err != nil {
				return err
			}
			if had[audit.SessionOf(record)] {
				continue
			}
			r.note(record)
			line, err := record.Marshal()
			if err == nil {
				_, err = w.Write(append(line, '\n'))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *logCopy) note(record *trace.Record) {
	r.sessions[audit.SessionOf(record)] = true
	r.earliest, r.latest = min(r.earliest, record.Timestamp), max(r.latest, record.Timestamp)
	if record.WorkspaceDigest == r.ws.Digest() {
		return
	}
	for _, tool := range r.ws.VersionsFor(record.ToolName) {
		for _, label := range wideLabels(r.ws, tool) {
			r.longestWindow = max(r.longestWindow, cmp.Or(label.Window, forEver))
		}
		for _, total := range tool.Totals {
			if total.Scope != contract.PerSession {
				r.longestWindow = max(r.longestWindow, cmp.Or(total.Window, forEver))
			}
		}
	}
}
