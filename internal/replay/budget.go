package replay

import (
	"cmp"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// traceUsage is what the record's agent has spent in its trace, as far as this
// session shows. A record without a trace id is a trace of its own.
func (s *replayer) traceUsage(r *trace.Record) *runtime.Usage {
	key := [2]string{r.AgentID, r.TraceID}
	if r.TraceID == "" || s.ws.Settings.Agents == nil {
		return &runtime.Usage{}
	}
	if s.usage[key] == nil {
		put(&s.usage, key, &runtime.Usage{})
	}
	return s.usage[key]
}

func monthKey(r *trace.Record) [3]string {
	return [3]string{strings.Clone(r.TenantID), strings.Clone(r.UserID), r.Timestamp.Time().Format("2006-01")}
}

// Spent implements decide.Knowledge. It prefers the recorded figures to rebuilt ones, because a trace can span
// sessions that are not being replayed. There are two exceptions: a limit that was off recorded no figure, and the
// recorded counts of calls are wrong once the session has diverged from the recording.
func (s *replayer) Spent(d *decide.Decision) trace.BudgetUsed {
	r := s.record
	usage := s.traceUsage(r)
	spent := trace.BudgetUsed{Calls: usage.Calls, Tokens: usage.Tokens, DurationMS: usage.Elapsed(d.Now)}
	if len(r.Masked) == 0 { // Masks make different calls look the same.
		spent.Repeats = s.State.Spent(d).Repeats
	}
	stated, sameLimits := cmp.Or(r.BudgetUsed, &trace.BudgetUsed{}), r.BudgetUsed != nil && r.WorkspaceDigest == s.ws.Digest()
	if s.ws.Budget(r.AgentID).MonthlyTokens > 0 && stated.MonthlyTokens == 0 && !sameLimits {
		s.shared.coversWindow(31 * 24 * time.Hour)
		spent.MonthlyTokens = s.shared.tokens[monthKey(r)]
	}
	take := func(rebuilt *int64, recorded int64) {
		if recorded > 0 || sameLimits {
			*rebuilt = recorded
		}
	}
	take(&spent.Tokens, stated.Tokens)
	take(&spent.MonthlyTokens, stated.MonthlyTokens)
	take(&spent.DurationMS, stated.DurationMS)
	if !s.diverged {
		take(&spent.Calls, stated.Calls)
		take(&spent.Repeats, stated.Repeats)
	}
	return spent
}

func (s *replayer) modelStep(r *trace.Record) {
	usage, tokens := s.traceUsage(r), r.InputTokens+r.OutputTokens
	usage.Start(r.Timestamp.Time())
	usage.Tokens += tokens
	put(&s.shared.tokens, monthKey(r), s.shared.tokens[monthKey(r)]+tokens)
}
