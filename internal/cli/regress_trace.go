package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func (a *app) questionFromTrace(ctx context.Context, ws *workspace.Workspace, o regressOptions, known []*regress.Question) (*regress.Question, error) {
	id := o.traceID
	records, err := a.recordedSession(ctx, ws, o.from, id, o.from == "")
	if err == nil && len(records) == 0 {
		id, records, err = a.sessionOfCall(ctx, ws, o.from, id)
	}
	if err != nil {
		return nil, err
	}
	return regress.FromTrace(ws, id, o.ask, records, known)
}

// recordedSession reads a trace's session. If files is set it tries traces/ first, and then the audit log.
func (a *app) recordedSession(ctx context.Context, ws *workspace.Workspace, from, id string, files bool) ([]*trace.Record, error) {
	if files {
		if records, err := regress.SessionInTraces(ctx, ws, id); err != nil || len(records) > 0 {
			return records, err
		}
	}
	records, err := a.loggedSession(ctx, from, id)
	if errors.Is(err, errNoAuditLog) {
		return nil, nil
	}
	return records, err
}

// sessionOfCall returns a call's trace id and the records of its session. For an unknown call, it returns callID and
// no records.
func (a *app) sessionOfCall(ctx context.Context, ws *workspace.Workspace, from, callID string) (string, []*trace.Record, error) {
	log, err := a.openAuditQuietly(ctx, from)
	if err != nil {
		return "", nil, err
	}
	defer log.Close()
	id, inLog, err := a.findCall(ctx, ws, log, callID, from == "")
	if err != nil || id == "" {
		return callID, nil, err
	}
	records, err := a.recordedSession(ctx, ws, from, id, !inLog)
	return id, records, err
}

var errNoAuditLog = errors.New("there is no audit log")

// loggedSession opens the audit log again, and reads the records of a trace's session and of the other sessions.
func (a *app) loggedSession(ctx context.Context, from, id string, others ...audit.Session) (records []*trace.Record, err error) {
	log, err := a.openAuditQuietly(ctx, from)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if !log.Exists() {
		return nil, fmt.Errorf("%w in %s; name the gateway's with --from", errNoAuditLog, log)
	}
	for record, err := range log.Trace(ctx, id) {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
		others = slices.DeleteFunc(others, func(s audit.Session) bool { return s == audit.SessionOf(record) })
	}
	if len(others) == 0 {
		return records, nil
	}
	for record, err := range log.Sessions(ctx, others) {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	slices.SortStableFunc(records, func(a, b *trace.Record) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return records, nil
}
