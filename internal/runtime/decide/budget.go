package decide

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func (j *judge) checkBudget() bool {
	j.Stage = StageBudget
	budget := j.Workspace.Budget(j.Call.Caller.Agent)
	if budget == (settings.Budget{}) {
		return true
	}
	spent := j.known.Spent(j.Decision)
	j.Spent = &spent
	const stop = "Stop calling tools, and answer the user with what you have. "
	switch {
	case budget.MaxCalls > 0 && spent.Calls >= budget.MaxCalls:
		return j.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %d calls.", budget.MaxCalls))
	case budget.MaxDuration > 0 && spent.DurationMS > budget.MaxDuration.Milliseconds():
		return j.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %s.", budget.MaxDuration))
	case budget.MaxTokens > 0 && spent.Tokens >= budget.MaxTokens:
		return j.refuse(BudgetExceeded, stop+fmt.Sprintf("This request has used its %d tokens.", budget.MaxTokens))
	case budget.MonthlyTokens > 0 && spent.MonthlyTokens >= budget.MonthlyTokens:
		return j.refuse(BudgetExceeded, stop+"The user has used this month's tokens.")
	case budget.MaxRepeats > 0 && spent.Repeats >= budget.MaxRepeats:
		return j.refuse(LoopDetected, fmt.Sprintf(
			"Change the arguments, or answer with what you have. You have already made this same call to %s as often in a row as is allowed (%d).",
			j.Tool.Name, budget.MaxRepeats))
	}
	return true
}

// BudgetWarning tells the model once 80% of a budget is used.
func BudgetWarning(d *Decision) string {
	if d.Spent == nil {
		return ""
	}
	budget := d.Workspace.Budget(d.Call.Caller.Agent)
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
