package runtime

import (
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Usage is what an agent has spent in one trace, or a user in one month.
type Usage struct {
	Calls   int64 `json:"calls,omitzero"`
	Tokens  int64 `json:"tokens,omitzero"`
	Started int64 `json:"started,omitzero"` // in milliseconds; moved later by time spent waiting for a person
	Resumed int64 `json:"resumed,omitzero"` // when the last wait for a person ended
	Held    int64 `json:"held,omitzero"`
}

// Start starts the clock, if it is not running.
func (u *Usage) Start(now time.Time) {
	if u.Started == 0 {
		u.Started = now.UnixMilli()
	}
}

// Elapsed is how long the clock has run, in milliseconds.
func (u *Usage) Elapsed(now time.Time) int64 {
	if u.Started == 0 {
		return 0
	}
	return max(0, now.UnixMilli()-u.Started)
}

// excludeWait subtracts a wait for a person from the elapsed time. Overlapping waits count once.
func (u *Usage) excludeWait(from, to time.Time) {
	if u.Started != 0 {
		u.Started += max(0, to.UnixMilli()-max(from.UnixMilli(), u.Resumed, u.Started))
		u.Resumed = to.UnixMilli()
	}
}

func usageKey(caller decide.Caller, traceID string) string {
	return caller.Key("usage", caller.Agent, traceID)
}

func monthKey(caller decide.Caller, now time.Time) string {
	return caller.Key("month", now.Format("2006-01"))
}

func countsTrace(budget settings.Budget) bool {
	return budget.MaxCalls > 0 || budget.MaxDuration > 0 || budget.MaxTokens > 0
}

// traceUsage returns the trace's usage, without any time that this call has waited for a person.
func traceUsage(r *run, now time.Time) (usage Usage) {
	r.state.read(usageKey(r.call.Caller, r.call.TraceID), &usage)
	if r.admitted.Problems == nil && mayConfirm(r.admitted) {
		if approval := storedApproval(r, now); approval != nil {
			usage.excludeWait(approval.CreatedAt, now)
		}
	}
	return usage
}
