// Package audittest gives tests of the audit log its traffic and its servers.
package audittest

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Traffic generates count records of a support agent, without results, spread over the period before end.
// Fifty sessions run at once, each with about three traces of six records. Session ids are random, and the other ids are UUIDv7.
// Every run gives the same records.
func Traffic(count int, end time.Time, period time.Duration) iter.Seq[*trace.Record] {
	return func(yield func(*trace.Record) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		var sessions [50]trace.Record
		for n := range count {
			at := trace.At(end.Add(-time.Duration(float64(period) * float64(count-n) / float64(count))))
			session := &sessions[random.IntN(len(sessions))]
			if session.SessionID == "" || random.IntN(18) == 0 {
				*session = trace.Record{
					V: trace.Version, SessionID: id(random, trace.Millis(random.Int64())), SessionEpoch: int64(at),
					AgentID: []string{"support", "support", "analyst"}[random.IntN(3)], UserID: fmt.Sprint("u", random.IntN(100_000)),
					TenantID: fmt.Sprint("tenant", random.IntN(40)), Roles: []string{"normal_user", "customer_service"}[:1+random.IntN(2)],
					WorkspaceDigest: "sha256:5f2c9a7be1d04c38a6e97d1b0c4f8e23",
				}
			}
			if session.TraceID == "" || random.IntN(8) == 0 {
				session.TraceID = id(random, at)
			}
			session.Seq++
			r := *session
			r.CallID, r.Timestamp = id(random, at), at
			fill(random, &r)
			if !yield(&r) {
				return
			}
		}
	}
}

func id(random *rand.Rand, at trace.Millis) string {
	var u uuid.UUID
	binary.BigEndian.PutUint64(u[:], uint64(at)<<16|0x7000|random.Uint64N(0x1000))
	binary.BigEndian.PutUint64(u[8:], random.Uint64()>>2|1<<63)
	return u.String()
}

func fill(random *rand.Rand, r *trace.Record) {
	r.ExecutionDurationMS = float64(int(5000+40_000*random.ExpFloat64())) / 1000
	kind := random.IntN(100)
	if kind < 20 {
		r.Kind, r.Model, r.InputTokens, r.OutputTokens = trace.KindModel, "qwen", 800+random.Int64N(3000), 20+random.Int64N(200)
		r.Cost, r.ExecutionDurationMS = float64(r.InputTokens+4*r.OutputTokens)/1e6, 10*r.ExecutionDurationMS
		return
	}
	order := fmt.Sprintf("2026%04d-%05d", 101+random.IntN(1100), random.IntN(100_000))
	r.ToolName, r.ToolVersion, r.Policies = "query_order", []string{"3.0.0", "3.0.0", "3.0.0", "4.0.0"}[random.IntN(4)], []string{"support-reads"}
	r.Parameters, r.ResultSummary = jsonvalue.Raw(`{"order_id":"`+order+`"}`), "object{items, status, total}"
	r.PolicyDecision, r.Code, r.ExecutionStatus, r.SeqDone = trace.Permit, "OK", trace.Success, r.Seq
	r.Stage, r.Ending = "execute", "succeeded"
	r.NeedsConfirmation, r.BudgetUsed = new(false), &trace.BudgetUsed{Calls: r.Seq - 1, DurationMS: random.Int64N(20_000)}
	r.Definitions = map[string]string{"facts.order": "cc6d8fdb0db0"}
	if kind >= 75 {
		r.Definitions = map[string]string{"totals.refunded": "5be1a07c93d4"}
		amount := float64(random.IntN(60_000)) / 100
		r.ToolName, r.ToolVersion, r.Policies, r.RequestID = "refund_order", "2.1.0", []string{"support-refunds"}, id(random, r.Timestamp)
		r.Parameters = fmt.Appendf(nil, `{"amount":%g,"order_id":%q,"user_id":%q}`, amount, order, r.UserID)
		r.Totals, r.ResultSummary = fmt.Appendf(nil, `{"refunded":%g}`, amount), "object{status}"
		if amount > 500 {
			r.PolicyDecision, r.Code, r.Policies, r.DenyReason = trace.Deny, "POLICY_DENIED", []string{"refund-cap"}, "Call create_ticket. Refunds stop at 500 a day."
			r.ExecutionStatus, r.ExecutionDurationMS, r.ResultSummary = trace.Skipped, 0, ""
			r.Stage, r.Ending = "policy", "refused"
		}
	} else if kind < 22 {
		r.Code, r.ExecutionStatus, r.ErrorType, r.Message, r.ResultSummary = "TOOL_ERROR", trace.Failure, "service_down", "Try again shortly. query_order failed.", ""
	}
}
