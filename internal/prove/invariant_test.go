package prove

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	stores "github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// otherParts can each stand in for the usual one. Some keep the claims, and some break them.
var otherParts = map[string][]string{
	"remember": {
		"remember: [{fact: order, key: result.id, value: 'true'}]", "remember: [{fact: order, key: args.order_id, value: result.status, when: has(result.status)}]",
		"remember: [{fact: order, key: result.id, value: result.status, when: result.id == args.order_id}]",
	},
	"rule": {
		`"get_order" in called`, `facts.order[args.order_id] == "open"`, `facts.order[?args.order_id].orValue("open") == "open"`,
		"args.order_id in facts.order && args.amount <= 300", "args.amount < 1 || args.order_id in facts.order",
	},
	"add":    {"args.amount * 2", "int(args.amount)", "args.amount + 1", "'args.amount > 100 ? args.amount : 0.0'"},
	"scope":  {"window: 24h", "scope: session", "scope: global", "scope: user, window: 6h", "scope: user, key: user.id", "scope: user, key: args.order_id"},
	"refund": {"remember: [{fact: order, key: args.order_id, value: '\"open\"'}]", "idempotent: true", "error_when: has(result.error)", "remember: [{fact: order, key: args.other_id, value: 'true'}]"},
	"voucher": {
		"", "totals: {paid: {type: number, add: args.amount, {{scope}}}}\nremember: [{fact: order, key: args.order_id, value: '\"closed\"'}]",
	},
	"cap":    {`context has totals.paid && context.totals.paid.greaterThanOrEqual(decimal("400.0"))`, `context has totals.paid && context.totals.paid.greaterThan(decimal("600.0"))`},
	"label":  {"labels: [{name: untrusted, scope: user}]", "labels: [{name: untrusted, window: 6h}]", `labels: [{name: untrusted, when: args.repo != "ours"}]`},
	"post":   {byFact, byFact, `rules: [{check: '!("post" in called)'}]`, "rules: [{check: '!has(facts.order.a)'}]"},
	"effect": {"forbid"},
	"guard":  {`principal.called.contains("get_issue")`, "!principal.labels.isEmpty()"},
}

// witness plays the model, the person and the tools around a real engine, and keeps its own books.
type witness struct {
	*rand.Rand
	engine *runtime.Engine
	now    time.Time
	open   []*attempt // the calls that are on their way, innermost last

	paid     map[string][]*attempt // by user
	lookedUp map[string]bool       // by user, session and order
	read     map[string]bool       // by user and session
	posted   map[string][]*attempt // by user and session
	approved map[string]bool       // by user: a person has agreed to a post that has not been made
	broken   map[string]bool       // by claim
	ran      map[string]int        // by tool
}

type attempt struct {
	session, order string
	amount         float64
	at             time.Time
}

func oneOf[T any](w *witness, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *witness) Available(*contract.Contract) error { return nil }

func (w *witness) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	a, tool, user := w.open[len(w.open)-1], call.Tool.Name, call.Caller.User
	w.ran[tool]++
	w.broken[lookUp] = w.broken[lookUp] || tool == "refund" && !w.lookedUp[a.session+a.order]
	w.broken[notUnasked] = w.broken[notUnasked] || tool == "post" && w.read[a.session] && !w.approved[user]
	if tool == "post" {
		defer func(had bool) { w.approved[user] = w.approved[user] || had && a.amount == 0 }(w.approved[user]) // A refusal gives it back.
		w.approved[user] = false
		w.broken[onePost] = w.broken[onePost] || slices.ContainsFunc(w.posted[a.session], func(earlier *attempt) bool { return earlier.amount > 0 })
		w.posted[a.session] = append(w.posted[a.session], a)
	}
	w.read[a.session] = w.read[a.session] || tool == "get_issue"
	if tool == "refund" || tool == "voucher" {
		sum := 0.0
		w.paid[user] = append(w.paid[user], a)
		for _, earlier := range w.paid[user] {
			if a.at.Sub(earlier.at) < 24*time.Hour {
				sum += earlier.amount
			}
		}
		w.broken[dailyCap] = w.broken[dailyCap] || sum > 500
	}
	if len(w.open) < 3 && w.IntN(8) == 0 { // Another call is made while this one runs. It does not wait for it.
		impatient, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Millisecond)
		defer cancel()
		w.send(impatient)
	}
	switch w.IntN(10) {
	case 0:
		a.amount = 0
		return runtime.Reply{}, &runtime.ToolError{Reach: runtime.Refused, Message: "no"}
	case 1:
		return runtime.Reply{}, &runtime.ToolError{Reach: runtime.Lost, Message: "gone"}
	}
	return runtime.Reply{Result: jsonvalue.Raw(oneOf(w, `{"id": "a", "status": "open"}`, `{"id": "b", "status": "open"}`, `{"id": "a", "status": "shut"}`, `{}`, `"text"`))}, nil
}

func (w *witness) send(ctx context.Context) {
	user, session, tool := oneOf(w, "u1", "u1", "u1", "u2"), oneOf(w, "s1", "s1", "s2"), oneOf(w, "get_order", "refund", "refund", "voucher", "get_issue", "post")
	a := &attempt{session: user + session, order: oneOf(w, "a", "b"), amount: oneOf(w, 0.5, 100, 100.5, 200, 200, 250, 500.5), at: w.now}
	call := &decide.Call{Caller: decide.Caller{Agent: "a", User: user, Tenant: "t"}, Tool: tool, SessionID: session, Arguments: jsonvalue.Raw(map[string]string{
		"get_order": fmt.Sprintf(`{"order_id": %q}`, a.order), "get_issue": fmt.Sprintf(`{"repo": %q}`, oneOf(w, "ours", "theirs")), "post": "{}",
		"refund":  fmt.Sprintf(`{"order_id": %q, "other_id": "b", "amount": %v}`, a.order, a.amount),
		"voucher": fmt.Sprintf(`{"order_id": %q, "amount": %v}`, a.order, a.amount),
	}[tool])}
	if w.engine.Workspace().Versions(tool)[0].Idempotent {
		call.RequestID = fmt.Sprint(w.IntN(6))
	}
	w.open = append(w.open, a)
	answer := w.engine.Run(ctx, call)
	if answer.Code == decide.ConfirmationRequired {
		w.approved[user] = true
		_, _ = w.engine.AnswerApproval(ctx, runtime.Approver{Local: true}, answer.ApprovalID, true, "") // If that fails, the call is refused again.
		answer = w.engine.Run(ctx, call)
	}
	w.open = w.open[:len(w.open)-1]
	w.lookedUp[a.session+a.order] = w.lookedUp[a.session+a.order] || tool == "get_order" && answer.Code == decide.OK
}

// converse sends random calls, many times from empty state, and returns the claims that they broke.
func converse(ctx context.Context, ws *workspace.Workspace, seed uint64, ran map[string]int) map[string]bool {
	w := &witness{Rand: rand.New(rand.NewPCG(seed, 0)), broken: map[string]bool{}, ran: ran}
	clock := func() time.Time { return w.now }
	for range 60 {
		w.now, w.paid, w.lookedUp, w.read = plainTime, map[string][]*attempt{}, map[string]bool{}, map[string]bool{}
		w.posted, w.approved = map[string][]*attempt{}, map[string]bool{}
		w.engine = runtime.New(ws, runtime.Options{Store: stores.NewMemory(clock), Backend: w, Now: clock})
		for range 12 {
			w.send(ctx)
			w.now = w.now.Add(oneOf(w, 0, 0, 0, time.Minute, 90*time.Minute))
		}
	}
	return w.broken
}

// Invariant 10. Each workspace meets 60 conversations of up to four sessions.
func TestNoSessionBreaksWhatIsProved(t *testing.T) {
	testenv.Program(t, "z3")
	testenv.Seed(t, 20)
	claims, seen, ran := []string{dailyCap, lookUp, notUnasked, onePost}, map[string]int{}, map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		changed := parts{}
		for _, name := range jsonvalue.Keys(otherParts) {
			if pick(r, true, false, false) {
				changed[name] = pick(r, otherParts[name]...)
			}
		}
		ws := changed.load(t)
		result, err := run(t, ws, fmt.Sprintf("proofs: [{name: a, %s}, {name: b, %s}, {name: c, %s}, {name: d, %s}]", dailyCap, lookUp, notUnasked, onePost), Options{Depth: 2})
		if err != nil {
			r.Fatal(err)
		}
		broken := converse(t.Context(), ws, rapid.Uint64().Draw(r, "seed"), ran)
		for i, got := range result.Proofs {
			if seen[fmt.Sprint(i, got.Status == Proved, broken[claims[i]])]++; got.Status == Proved && broken[claims[i]] {
				r.Fatalf("with %v, a session breaks %s, which was proved", changed, claims[i])
			} else if got.Status == Refuted {
				failsAtItsEnd(t, ws, got)
			}
		}
	})
	for i, claim := range claims {
		if !t.Failed() && (seen[fmt.Sprint(i, true, false)] < 3 || seen[fmt.Sprint(i, false, true)] < 2 || ran["refund"] < 200) {
			t.Errorf("%s was too seldom proved, or too seldom broken, to show anything: %v %v", claim, seen, ran)
		}
	}
}
