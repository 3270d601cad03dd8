package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

const readAndWrite = `
{name: look, version: 1, description: d, permission: read, input_schema: {}, upstream: tool, rate_limit: 1e6}
---
{name: pay, version: 1, description: d, permission: write, input_schema: {}, upstream: tool, rate_limit: 1e6, confirm: false}
`

func TestTheLogHoldsEveryCallOnceAcrossAHundredKills(t *testing.T) {
	t.Parallel()
	var mustBeLogged sync.Map // trace id to the code that the caller got, or "" for a write that reached the tool
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pay" {
			mustBeLogged.LoadOrStore(r.Header.Get("X-Trace-Id"), "")
		}
		_, _ = w.Write([]byte("{}"))
	}))
	defer tool.Close()
	dir := writeWorkspace(t, t.TempDir(), "contracts/c.yaml", readAndWrite, "policies/p.cedar", "permit (principal, action, resource);",
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: tool, http: {url: %q}}]", tool.URL))

	moments := rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		g := startGateway(t, dir)
		var load sync.WaitGroup
		busy := make(chan struct{})
		started := sync.OnceFunc(func() { close(busy) })
		for client, name := range []string{"look", "pay", "pay", "made_up"} {
			load.Go(func() {
				defer started()
				for n := 0; n < 10_000; n++ {
					id := fmt.Sprintf("%d-%d-%d", round, client, n)
					answer := g.Send("POST", "/v1/invoke", `{"tool_name":"`+name+`","trace_id":"`+id+`"}`)
					if answer.Code == "" {
						return
					}
					if mustBeLogged.Store(id, answer.Code); name == "pay" {
						started()
					}
				}
			})
		}
		<-busy
		time.Sleep(time.Duration(moments.Int64N(int64(20 * time.Millisecond))))
		g.Kill()
		load.Wait()
	}

	last := startGateway(t, dir)
	last.Stop()
	logged := map[string][]string{}
	for _, record := range last.Records() {
		if logged[record.TraceID] = append(logged[record.TraceID], record.Code); len(logged[record.TraceID]) > 1 {
			t.Errorf("%s is in the log twice", record.TraceID)
		}
	}
	answered, cutOff := 0, 0
	for id, code := range mustBeLogged.Range {
		if got := logged[id.(string)]; got == nil || (code != "" && got[0] != code) {
			t.Errorf("%s was answered %q, and the log has %v", id, code, got)
		}
		if answered++; code == "" {
			cutOff++
		}
	}
	t.Logf("%d calls, of which %d were writes that a kill cut off", answered, cutOff)
	if answered < 100 || cutOff == 0 {
		t.Error("the kills did not land in the middle of calls")
	}
	runIn(t, dir, 0, "audit", "verify")
}
