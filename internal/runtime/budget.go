package runtime

import (
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Usage is what an agent has spent in one trace, or a user in one month.
type Usage struct {
	Calls   int64 `json:"calls,omitzero"`
	Tokens  int64 `json:"tokens,omitzero"`
	Started int64 `json:"started,omitzero"` // in milliseconds; moved later by time spent waiting for a person
	Resumed int64 `json:"resumed,omitzero"` // when the last such wait ended
	Held    hold  `json:"held,omitzero"`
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

// waited takes a wait for a person off the clock. Overlapping waits count once.
func (u *Usage) waited(from, to time.Time) {
	if u.Started != 0 {
		u.Started += max(0, to.UnixMilli()-max(from.UnixMilli(), u.Resumed, u.Started))
		u.Resumed = to.UnixMilli()
	}
}

// Budget is the budget of the call's agent.
func (d *Decision) Budget() settings.Budget { return d.ws.Budget(d.Call.Caller.Agent) }

func (d *Decision) checkBudget(known Knowledge) bool {
	d.Stage = StageBudget
	budget := d.Budget()
	if budget == (settings.Budget{}) {
		return true
	}
	spent := known.Spent(d)
	d.Spent = &spent
	const stop = "Stop calling tools, and answer the user with what you have. "
	switch {
	case budget.MaxCalls > 0 && spent.Calls >= budget.MaxCalls:
		return d.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %d calls.", budget.MaxCalls))
	case budget.MaxDuration > 0 && spent.DurationMS > budget.MaxDuration.Milliseconds():
		return d.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %s.", budget.MaxDuration))
	case budget.MaxTokens > 0 && spent.Tokens >= budget.MaxTokens:
		return d.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %d tokens.", budget.MaxTokens))
	case budget.MonthlyTokens > 0 && spent.MonthlyTokens >= budget.MonthlyTokens:
		return d.refuse(BudgetExceeded, stop+"The user has used this month's tokens.")
	case budget.MaxRepeats > 0 && spent.Repeats >= budget.MaxRepeats:
		return d.refuse(LoopDetected, fmt.Sprintf(
			"Change the arguments, or answer with what you have. You have already made this same call to %s as often in a row as is allowed (%d).",
			d.Tool.Name, budget.MaxRepeats))
	}
	return true
}

// budgetWarning tells the model once 80% of a budget is used.
func (d *Decision) budgetWarning() string {
	if d.Spent == nil {
		return ""
	}
	budget := d.Budget()
	for _, part := range []struct {
		used, limit int64
		unit        string
	}{
		{d.Spent.Calls + 1, budget.MaxCalls, "calls for this request"},
		{d.Spent.DurationMS, budget.MaxDuration.Milliseconds(), "milliseconds for this request"},
		{d.Spent.Tokens, budget.MaxTokens, "tokens for this request"},
		{d.Spent.MonthlyTokens, budget.MonthlyTokens, "tokens for this month"},
	} {
		if part.limit > 0 && float64(part.used) >= 0.8*float64(part.limit) {
			return fmt.Sprintf("Finish soon: the budget is running out, with %d of %d %s used.", part.used, part.limit, part.unit)
		}
	}
	return ""
}
