package cli

import (
	"context"
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// callSearch looks for the trace of a call, for a user who gave a call's id in place of a trace's.
type callSearch struct {
	id     string
	traces map[string]bool
}

func newCallSearch(id string) *callSearch { return &callSearch{id: id, traces: map[string]bool{}} }

func (s *callSearch) see(r *trace.Record) error {
	if s.id != "" && r.CallID == s.id {
		s.traces[r.TraceID] = true
	}
	return nil
}

func (s *callSearch) inLog(ctx context.Context, log *audit.Source) error {
	for r, err := range log.Call(ctx, s.id) {
		if err == nil {
			err = s.see(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
