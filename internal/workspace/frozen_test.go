package workspace_test

import (
	"fmt"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func TestAFrozenWorkspaceOpensWhole(t *testing.T) {
	ws, problems := workspace.Load("testdata/frozen/v1", nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	s, query, refund := ws.Settings, ws.Resolve("support", "query", ""), ws.Resolve("support", "refund", "")
	total := refund.Totals[0]
	for want, got := range map[string]string{
		"query@1.0.0 5m0s { [orders] [my_rate] true}":           fmt.Sprint(query.ID(), " ", query.Cache, " ", query.SQL.Config),
		"refund@2.10.0 write [member] [billing] [staff]":        fmt.Sprint(refund.ID(), " ", refund.Permission, " ", refund.AllowedRoles, refund.Groups, refund.Owner.ExceptRoles),
		"5s 1 {2 3 1s} 4 {0.25 8 2m0s 10s} {user 5m0s}":         fmt.Sprint(refund.Timeout, refund.Retries, refund.RateLimit, refund.MaxConcurrency, refund.Breaker, refund.Approvals),
		"number user 24h0m0s args.order_id":                     fmt.Sprint(total.Type, " ", total.Scope, " ", total.Window, " ", total.Key.Source),
		"[{[id_card] 0 0} {[customer phone] 3 4}] [card email]": fmt.Sprint(refund.Masking.Fields, refund.Masking.Redact),
		"13 2 true":                  fmt.Sprint(len(refund.Expressions()), len(refund.Mocks), ws.Shadowed("refund")),
		"policies/all.cedar#1 large": ws.Policies.Policies[0].ID + " " + ws.Policies.Policies[1].ID,
		"{7 30s 50000 3 1000000} {{20 40 0s} {2000 3000 0s}}": fmt.Sprint(ws.Budget("support"), s.Limits),
		"3 1 2160h0m0s 12h0m0s":                               fmt.Sprint(len(s.Upstreams), len(s.Models), s.Audit.Retention, s.State.SessionTTL),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
