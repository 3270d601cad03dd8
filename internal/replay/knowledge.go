package replay

import (
	"cmp"
	"errors"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Sum implements decide.Knowledge. A total that is wider than the session
// cannot be rebuilt from it, and is taken as recorded.
func (s *replayer) Sum(d *decide.Decision, a decide.Addend) (decimal.Decimal, error) {
	if sum, err := s.State.Sum(d, a); !errors.Is(err, jsonvalue.NotRecorded) {
		return sum, err
	}
	if s.redefined(d, s.record, graph.Entry{Variable: graph.Totals, Name: a.Total.Name}) {
		return decimal.Zero, jsonvalue.NotRecorded
	}
	totals, _ := jsonvalue.Parse(s.record.Totals)
	if sum, ok := jsonvalue.ValueAt(totals, []string{a.Total.Name}).(jsonvalue.Number); ok {
		return jsonvalue.Decimal(sum), nil
	}
	return decimal.Zero, jsonvalue.NotRecorded
}

// redefined reports whether a record's fact or total was computed otherwise than
// it is today. A record that does not say is taken at its word.
func (s *replayer) redefined(d *decide.Decision, r *trace.Record, e graph.Entry) bool {
	if s.ws.Graph.IsCurrent(d.Tool, e, r.Definitions) {
		return false
	}
	s.edited = cmp.Or(s.edited, e.String())
	return true
}

// traceUsage is what the record's agent has spent in its trace, as far as this
// session shows. A record without a trace id is a trace of its own.
func (s *replayer) traceUsage(r *trace.Record) *runtime.Usage {
	key := [2]string{r.AgentID, r.TraceID}
	if r.TraceID == "" || s.ws.Settings.Agents == nil {
		return &runtime.Usage{}
	}
	if s.usage == nil {
		s.usage = map[[2]string]*runtime.Usage{}
	}
	if s.usage[key] == nil {
		s.usage[key] = &runtime.Usage{}
	}
	return s.usage[key]
}

// Spent implements decide.Knowledge. A recorded figure outranks a rebuilt one,
// since a trace can span sessions; but a limit that was off recorded nothing,
// and counts of calls no longer hold once the session has gone another way.
func (s *replayer) Spent(d *decide.Decision) trace.BudgetUsed {
	r := s.record
	usage := s.traceUsage(r)
	spent := trace.BudgetUsed{Calls: usage.Calls, Tokens: usage.Tokens, DurationMS: usage.Elapsed(d.Now)}
	if len(r.Masked) == 0 { // Masks make different calls look the same.
		spent.Repeats = s.State.Spent(d).Repeats
	}
	if r.BudgetUsed == nil {
		return spent
	}
	sameLimits := r.WorkspaceDigest == s.ws.Digest()
	take := func(rebuilt *int64, recorded int64) {
		if recorded > 0 || sameLimits {
			*rebuilt = recorded
		}
	}
	take(&spent.Tokens, r.BudgetUsed.Tokens)
	take(&spent.MonthlyTokens, r.BudgetUsed.MonthlyTokens)
	take(&spent.DurationMS, r.BudgetUsed.DurationMS)
	if !s.diverged {
		take(&spent.Calls, r.BudgetUsed.Calls)
		take(&spent.Repeats, r.BudgetUsed.Repeats)
	}
	return spent
}

func (s *replayer) modelStep(r *trace.Record) {
	usage := s.traceUsage(r)
	usage.Start(r.Timestamp.Time())
	usage.Tokens += r.InputTokens + r.OutputTokens
}
