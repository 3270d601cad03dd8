package cli

import (
	"context"
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// callSearch looks for the trace of a call, for a user who gave a call's id in place of a trace's.
type callSearch struct {
	id     string
	traces map[string]bool
}

func (s *callSearch) see(r *trace.Record) error {
	if s.id != "" && r.CallID == s.id {
		s.traces[r.TraceID] = true
	}
	return nil
}

// findCall returns the id of a call's trace, or "". It searches the log and then, if files is set, the workspace's
// traces/. The log comes first because it has an index.
func (a *app) findCall(ctx context.Context, ws *workspace.Workspace, log *audit.Source, callID string, files bool) (traceID string, inLog bool, err error) {
	search := &callSearch{id: callID, traces: map[string]bool{}}
	for r, err := range log.Call(ctx, callID) {
		if err != nil || search.see(r) != nil {
			return "", false, err
		}
	}
	if inLog = len(search.traces) > 0; !inLog && files {
		// A broken line is only a warning, so that the user is still told that the id is unknown and where it was
		// looked for.
		if err := replay.Each(ctx, ws, nil, search.see); ctx.Err() != nil {
			return "", false, ctx.Err()
		} else if err != nil {
			report.AuditWarnings(report.NewPrinter(a.Err), []string{"the search for a call id stopped early: " + err.Error()})
		}
	}
	traceID, err = a.traceOfCall(search)
	return traceID, inLog, err
}

// traceOfCall returns the trace that a search found, and tells the user of it; "" if it found none.
func (a *app) traceOfCall(s *callSearch) (string, error) {
	ids := jsonvalue.Keys(s.traces)
	switch {
	case len(ids) == 0:
		return "", nil
	case ids[0] == "":
		return "", fmt.Errorf("the call %q was recorded without a trace id", s.id)
	case len(ids) > 1:
		// Imported traces keep the providers' call ids, which repeat.
		return "", fmt.Errorf("calls in %d traces have the id %q: give one of %s", len(ids), s.id, wording.Some(ids))
	}
	p := report.NewPrinter(a.Err)
	p.Linef("%s is a call id: showing its trace, %s", report.Safe(s.id), report.Safe(ids[0]))
	return ids[0], p.Flush()
}
