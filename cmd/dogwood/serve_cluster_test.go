package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/audit/audittest"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
)

const clusterContracts = `
match: {tools: ["*"]}
upstream: tool
---
{name: look, version: 1, description: d, permission: read, input_schema: {}, remember: [{fact: looked, value: "true"}]}
---
{name: slow, version: 1, description: d, permission: read, input_schema: {}, rate_limit: {rate: 0.001, burst: 4}}
---
{name: close, version: 1, description: d, permission: write, input_schema: {}, rate_limit: 1e6, rules: [{check: has(facts.looked)}]}
---
name: pay
version: 1
description: d
permission: write
input_schema: {properties: {n: {type: integer}}, required: [n]}
totals: {paid: {add: args.n, scope: user}}
confirm: false
rate_limit: 1e6
`

// cluster is three gateways, each with its own folder, that share one Valkey.
type cluster struct {
	gateways []*gatewayProcess
	valkey   *valkeytest.Server

	mu   sync.Mutex
	runs []string // the path and idempotency key of each call that reached the tool
}

func startCluster(t *testing.T, settings string) *cluster {
	c := &cluster{valkey: valkeytest.Start(t, valkeytest.Options{Password: "open sesame"})}
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.runs = append(c.runs, r.URL.Path+" "+r.Header.Get("Idempotency-Key"))
		_, _ = w.Write([]byte("{}"))
	}))
	t.Cleanup(tool.Close)
	for range 3 {
		c.gateways = append(c.gateways, startGateway(t, writeWorkspace(t, t.TempDir(), "contracts/c.yaml", clusterContracts,
			"policies/p.cedar", `permit (principal, action, resource);
			forbid (principal, action, resource == Tool::"pay") when { context.totals.paid > 500 };`,
			"dogwood.yaml", fmt.Sprintf("state: {url: %q}\nupstreams: [{name: tool, http: {url: %q}}]\n%s", c.valkey.URL, tool.URL, settings))))
	}
	return c
}

func (c *cluster) ran(tool string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.runs), func(run string) bool { return !strings.HasPrefix(run, "/"+tool+" ") })
}

// spread sends n requests at once, to the gateways in turn, and counts the codes.
func (c *cluster) spread(n int, body string) map[string]int {
	return inParallel(n, func(i int) string { return c.gateways[i%3].Send("POST", "/v1/invoke", body).Code })
}

func (c *cluster) awaitReady(t *testing.T, gateways ...*gatewayProcess) {
	for _, g := range gateways {
		eventually(t, "a gateway to resume", func() bool { return g.Send("GET", "/readyz", "").Status == 200 })
	}
}

func TestThreeGatewaysActAsOne(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	a, b := c.gateways[0], c.gateways[1]
	once := c.spread(12, `{"tool_name":"pay","parameters":{"n":100},"request_id":"r"}`)
	capped := c.spread(21, `{"tool_name":"pay","parameters":{"n":100}}`)
	limited := c.spread(12, `{"tool_name":"slow"}`)
	if capped["OK"] != 4 || len(c.ran("pay")) != 5 || limited["RATE_LIMITED"] != 8 || len(c.ran("slow")) != 4 {
		t.Errorf("one request id: %v; the cap: %v; the rate limit: %v; runs: %v", once, capped, limited, c.runs)
	}
	a.Invoke("look", "{}", "X-Dogwood-Session", "s").Want(t, 200, "OK")
	b.Invoke("close", "{}").Want(t, 422, "RULE_VIOLATION")
	b.Approve(a.Invoke("close", "{}", "X-Dogwood-Session", "s").Want(t, 202, "CONFIRMATION_REQUIRED").ApprovalID)

	// All of it outlives the gateway that took it and a crash of the store.
	a.Kill()
	c.valkey.Stop()
	b.Invoke("close", "{}").Want(t, 503, "UNAVAILABLE")
	if status := b.Send("GET", "/readyz", "").Status; status != 503 {
		t.Errorf("/readyz gave %d without the store", status)
	}
	c.valkey.Restart()
	c.gateways[0] = c.gateways[2]
	c.awaitReady(t, c.gateways...)
	c.spread(6, `{"tool_name":"close","session_id":"s"}`)
	b.Invoke("slow", "{}").Want(t, 429, "RATE_LIMITED")
	b.Invoke("pay", `{"n":1}`).Want(t, 403, "POLICY_DENIED")
	b.Send("POST", "/v1/invoke", `{"tool_name":"pay","parameters":{"n":100},"request_id":"r"}`).Want(t, 200, "OK")
	if len(c.ran("close")) != 1 || len(c.ran("pay")) != 5 {
		t.Errorf("runs: %v", c.runs)
	}
}

func TestNothingRunsTwiceWhileAGatewayIsKilledAndValkeyRestarts(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	var requests atomic.Int64
	var load sync.WaitGroup
	const clients = 6
	for client := range clients {
		load.Go(func() {
			// Each id is sent three times, to different gateways. 400 ids of 2 ask for more than the cap.
			for next := requests.Add(1); next <= 1200; next = requests.Add(1) {
				g := c.gateways[(int(next)+client)%3]
				if g.Send("POST", "/v1/invoke", fmt.Sprintf(`{"tool_name":"pay","parameters":{"n":2},"request_id":"r%d"}`, next/3)).Code == "UNAVAILABLE" {
					eventually(t, "the store", func() bool { return g.Send("GET", "/readyz", "").Status != 503 })
				}
			}
		})
	}
	eventually(t, "some calls", func() bool { return len(c.ran("pay")) >= 20 })
	c.gateways[0].Kill()
	c.valkey.Restart()
	load.Wait()

	// A reservation that was cut off stays taken, so the cap may be reached a little early.
	runs := c.ran("pay")
	slices.Sort(runs)
	if distinct := len(slices.Compact(slices.Clone(runs))); distinct != len(runs) || len(runs) > 250 || len(runs) < 250-2*clients {
		t.Errorf("%d runs of %d request ids, against a cap of 250", len(runs), distinct)
	}
}

func TestATraceAcrossGatewaysReplaysFromTheArchive(t *testing.T) {
	audittest.S3(t)
	engine, archive := audittest.ClickHouse(t), "s3://"+audittest.Bucket+"/cluster"
	c := startCluster(t, "audit: {archive: "+archive+"}")
	var want []string
	for i, tool := range []string{"close", "look", "close", "slow", "made_up"} {
		answer := c.gateways[2-i%3].Send("POST", "/v1/invoke", `{"tool_name":"`+tool+`","trace_id":"t1"}`)
		want = append(want, tool+" "+answer.Code)
	}
	for _, g := range c.gateways {
		g.Stop()
	}

	dir := c.gateways[0].Dir
	var got []string
	for _, step := range replayJSON(t, dir, 0, "t1", "--from", archive).Steps {
		if got = append(got, step.ToolName+" "+step.After.Code); step.Change != replay.Unchanged {
			t.Errorf("%+v", step)
		}
	}
	if !slices.Equal(got, want) || want[0] != "close RULE_VIOLATION" || want[2] != "close CONFIRMATION_REQUIRED" {
		t.Errorf("replayed %v, sent %v", got, want)
	}
	runIn(t, dir, 0, "audit", "verify", "--from", archive)

	counts := func(more ...string) string {
		var rows []map[string]any
		query := []string{"audit", "query", "SELECT code, count(*) AS n FROM audit GROUP BY code ORDER BY code", "--from", archive, "--format", "json"}
		if err := json.Unmarshal([]byte(runIn(t, dir, 0, append(query, more...)...)), &rows); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(rows)
	}
	if duckDB, clickHouse := counts(), counts("--engine", engine); duckDB != clickHouse || !strings.Contains(duckDB, "code:OK n:2") {
		t.Errorf("DuckDB counts %s, and ClickHouse %s", duckDB, clickHouse)
	}
}
