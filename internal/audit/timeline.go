package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Outcome classifies a record by what an operator would do about it.
type Outcome string

// The outcomes. A held call was permitted but did not run: it waits for a person,
// or went to a shadow tool.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeRefused Outcome = "refused"
	OutcomeError   Outcome = "error"
	OutcomeHeld    Outcome = "held"
	OutcomeModel   Outcome = "model"
)

// StoppedCodes count as refused, though the policies permitted the call.
var StoppedCodes = []string{"CONFIRMATION_REJECTED", "RATE_LIMITED", "IDEMPOTENCY_CONFLICT"}

// A permitted call with one of these statuses or codes counts as an error.
var (
	ErrorStatuses = []string{trace.Failure, trace.Timeout, trace.Unknown}
	ErrorCodes    = []string{"UNAVAILABLE", "TIMEOUT", "TOOL_ERROR", "OUTPUT_INVALID", "OUTPUT_BLOCKED", "OUTCOME_UNKNOWN"}
)

// OutcomeOf classifies a record.
func OutcomeOf(r *trace.Record) Outcome {
	switch {
	case r.IsModel():
		return OutcomeModel
	case r.Denied() || slices.Contains(StoppedCodes, r.Code):
		return OutcomeRefused
	case slices.Contains(ErrorStatuses, r.Status()) || slices.Contains(ErrorCodes, r.Code):
		return OutcomeError
	case r.Code == "" || r.Code == "OK":
		return OutcomeOK
	default:
		return OutcomeHeld
	}
}

// Timeline is one trace or session: its model steps and calls, in the order they began.
type Timeline struct {
	TraceUsage
	SessionID  string       `json:"session_id,omitzero"` // set in place of TraceID when the timeline is a whole session
	Start      trace.Millis `json:"start"`
	DurationMS float64      `json:"duration_ms"`
	Refused    int          `json:"refused"`
	Errors     int          `json:"errors"`
	// OtherRecords counts the records of the trace's sessions that are in other traces.
	OtherRecords int             `json:"other_records_in_session"`
	Steps        []*trace.Record `json:"steps"`
}

// ErrNoTrace means that no record has the id that was asked for.
var ErrNoTrace = errors.New("there is no trace")

// Timeline finds a trace. An unknown id is an ErrNoTrace that says where it looked.
func (s *Source) Timeline(ctx context.Context, id string) (*Timeline, error) {
	return s.timeline(&Timeline{TraceUsage: TraceUsage{TraceID: id}}, id, s.Trace(ctx, id))
}

// SessionTimeline is Timeline for a session's id.
func (s *Source) SessionTimeline(ctx context.Context, id string) (*Timeline, error) {
	return s.timeline(&Timeline{SessionID: id}, id, s.Session(ctx, id))
}

func (s *Source) timeline(t *Timeline, id string, records Records) (*Timeline, error) {
	for r, err := range records {
		if err != nil {
			return nil, err
		}
		if r.TraceID == id || t.SessionID != "" {
			t.Steps = append(t.Steps, r)
		} else {
			t.OtherRecords++
		}
	}
	if len(t.Steps) == 0 {
		return nil, fmt.Errorf("%w %q in %s", ErrNoTrace, id, s)
	}
	slices.SortStableFunc(t.Steps, func(a, b *trace.Record) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	t.Start = t.Steps[0].Timestamp
	for _, r := range t.Steps {
		t.DurationMS = max(t.DurationMS, float64(r.Timestamp-t.Start)+r.ExecutionDurationMS)
		t.Tokens += int(r.InputTokens + r.OutputTokens)
		t.Cost += r.Cost
		switch OutcomeOf(r) {
		case OutcomeModel:
			t.ModelSteps++
		case OutcomeRefused:
			t.Refused++
		case OutcomeError:
			t.Errors++
		}
	}
	t.Calls = len(t.Steps) - t.ModelSteps
	return t, nil
}
