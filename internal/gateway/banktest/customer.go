package banktest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pgregory.net/rapid"
)

// writeTools lists the tools that write. pay has a cap. Each of the others must act at most once for an order, which is
// enforced by, in turn: a look-up, a fact, `called`, a request id, a request id on an idempotent tool, and an approval.
var writeTools = []string{"pay", "cancel", "ship", "welcome", "charge", "transfer", "withdraw"}

// Customer is one user, who sends one write again and again.
type Customer struct {
	Tool    string
	Amount  int
	Session string   // "" means the default session
	Endings []string // how the bank answers the writes that reach it
	Waves   [][]Call // the calls of a wave are sent together
}

// Call is one attempt at the write.
type Call struct {
	OverMCP, Cached bool
	Order, Trace    string
}

// Customers draws one customer for each tool.
var Customers = rapid.Custom(func(t *rapid.T) (customers []Customer) {
	for _, tool := range writeTools {
		orders := []string{"a", "a", "b"}
		if tool == "welcome" || tool == "withdraw" {
			orders = orders[:1]
		}
		call := rapid.Custom(func(t *rapid.T) Call {
			return Call{
				OverMCP: rapid.Bool().Draw(t, "mcp"), Cached: rapid.Bool().Draw(t, "cached"),
				Order: rapid.SampledFrom(orders).Draw(t, "order"), Trace: rapid.SampledFrom([]string{"t1", "t2", ""}).Draw(t, "trace"),
			}
		})
		customers = append(customers, Customer{
			Tool: tool, Amount: rapid.IntRange(130, 400).Draw(t, "amount"), Session: rapid.SampledFrom([]string{"s", ""}).Draw(t, "session"),
			Endings: rapid.Permutation(endings).Draw(t, "endings")[rapid.IntRange(0, len(endings)-1).Draw(t, "skipped"):],
			Waves:   rapid.SliceOfN(rapid.SliceOfN(call, 1, 5), 2, 3).Draw(t, "waves"),
		})
	}
	return customers
})

// Visit is some customers, each with a new account.
type Visit struct {
	bank      *Bank
	customers map[string]Customer
}

// Admit opens the customers' accounts.
func (b *Bank) Admit(customers []Customer) Visit {
	b.mu.Lock()
	defer b.mu.Unlock()
	v := Visit{b, map[string]Customer{}}
	for _, c := range customers {
		name := fmt.Sprint("u", len(b.accounts))
		v.customers[name], b.accounts[name] = c, &account{endings: c.Endings, done: map[string]int{}}
	}
	return v
}

// Play sends all the customers' calls to a gateway. The error lists each account whose cap or at-most-once rule has been broken so far.
func (v Visit) Play(url, approverToken string) (broken error) {
	var all sync.WaitGroup
	for name, c := range v.customers {
		all.Go(func() { visitor{c, v.bank, name, url}.play(approverToken) })
	}
	all.Wait()
	v.bank.mu.Lock()
	defer v.bank.mu.Unlock()
	for name, c := range v.customers {
		a := v.bank.accounts[name]
		if c.Tool == "pay" && a.paid > 500 || c.Tool != "pay" && max(a.done["a"], a.done["b"]) > 1 {
			broken = errors.Join(broken, fmt.Errorf("the bank acted %v times and paid %d for %+v", a.done, a.paid, c))
		}
	}
	return broken
}

// Unseen lists what has never come up, so that a test cannot pass by trying nothing.
func (b *Bank) Unseen() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	wanted := append(slices.Clone(endings), "OK over MCP", "OK over HTTP", "POLICY_DENIED over HTTP", "RULE_VIOLATION over MCP")
	for _, tool := range writeTools {
		wanted = append(wanted, tool+" acts")
	}
	return slices.DeleteFunc(wanted, func(what string) bool { return b.seen[what] })
}

type visitor struct {
	Customer
	bank      *Bank
	name, url string
}

var approvalID, code = regexp.MustCompile(`approval_id":"([^"]+)`), regexp.MustCompile(`code":"([A-Z_]+)`)

func (v visitor) play(approverToken string) {
	v.bank.mu.Lock()
	a := v.bank.accounts[v.name]
	approve := v.Tool == "withdraw" && !a.visited
	a.visited = true
	v.bank.mu.Unlock()
	if approve {
		if id := approvalID.FindStringSubmatch(v.send(v.Tool, v.Waves[0][0], v.Session)); id != nil {
			v.post("/v1/approvals/"+id[1]+"/approve", "{}", "Authorization", "Bearer "+approverToken)
		}
	}
	for _, wave := range v.Waves {
		var together sync.WaitGroup
		for i, call := range wave {
			together.Go(func() {
				session := v.Session
				switch v.Tool {
				case "cancel":
					v.send(map[bool]string{false: "look", true: "look_cached"}[call.Cached], call, session)
				case "pay", "charge", "transfer": // The limits of these tools hold across sessions.
					session = strings.Repeat(session, i+1)
				}
				v.send(v.Tool, call, session)
			})
		}
		together.Wait()
	}
}

func (v visitor) send(tool string, call Call, session string) (answer string) {
	ids := map[string]string{"session_id": session, "trace_id": call.Trace}
	if tool == "charge" || tool == "transfer" {
		ids["request_id"] = call.Order
	}
	var fields string
	for key, id := range ids {
		if id != "" {
			fields += fmt.Sprintf("%q:%q,", key, id)
		}
	}
	args, over := fmt.Sprintf(`{"account":%q,"order":%q,"amount":%d}`, v.name, call.Order, v.Amount), " over HTTP"
	if call.OverMCP {
		const stateless = "2026-07-28"
		over, answer = " over MCP", v.post("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%s
			"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, tool, args, fields, stateless),
			"Accept", "*/*", "Mcp-Protocol-Version", stateless, "Mcp-Method", "tools/call", "Mcp-Name", tool)
	} else {
		answer = v.post("/v1/invoke", fmt.Sprintf(`{%s"tool_name":%q,"parameters":%s}`, fields, tool, args))
	}
	if found := code.FindStringSubmatch(answer); found != nil {
		v.bank.mu.Lock()
		defer v.bank.mu.Unlock()
		v.bank.seen[found[1]+over] = true
	}
	return answer
}

// post returns the response's body, or "" if the gateway is gone. headers holds alternating names and values.
func (v visitor) post(path, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, v.url+path, strings.NewReader(body))
	if err != nil {
		return ""
	}
	for pair := range slices.Chunk(append(headers, "Content-Type", "application/json", "X-Dogwood-User", v.name), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}
