package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gomodule/redigo/redis"

	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
)

// testdata/frozen/v1 is a workspace as a gateway of format 1 left it after kill -9,
// less the state file's -marks, which every start rebuilds. User u1 made ten calls:
//
//	s1  looked up B1, refunded 30 with the request id r1, and waits for approval of 60
//	s2  looked up B2, and refunded 50
//
// Four more were refused, and one compared nothing. The first four are sealed, and
// the rest are in a journal. valkey-v1.jsonl is the state that the same calls left in Valkey.
//
// v2 is the same in format 2, less its evidence. Its bookings are long enough to fill a page of facts.
func frozenWorkspace(t *testing.T, version string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/frozen/"+version)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// outputOf runs dogwood in a workspace, and fails the test unless it exits with 0.
func outputOf(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var problems bytes.Buffer
	cmd := exec.Command("dogwood", append([]string{"-C", dir}, args...)...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("dogwood %v: %v\n%s%s", args, err, out, &problems)
	}
	return string(out)
}

func TestAFormat1LogAndTraceOpenWhole(t *testing.T) {
	t.Parallel()
	useFrozenLog(t, "v1", "64a738e44d028040030b30ec35f8273dc8d352d8568855052b4b00824836e63b")
}

func TestAFormat2LogTraceAndStateOpenWhole(t *testing.T) {
	t.Parallel()
	useFrozenLog(t, "v2", "853aa03d452aab4b6cc41256e8604b7c82ae4e6667574e456ad055171823cc48")
	useFrozenState(t, "v2")
}

func useFrozenLog(t *testing.T, version, head string) {
	dir := frozenWorkspace(t, version)
	check := func() {
		outputOf(t, dir, "audit", "verify", "--head", head)
		const want = "code,n\nCONFIRMATION_REQUIRED,1\nOK,5\nPOLICY_DENIED,1\nRULE_VIOLATION,3\n"
		if got := outputOf(t, dir, "audit", "query", "--format", "csv", "SELECT code, count(*) AS n FROM audit GROUP BY 1 ORDER BY 1"); strings.ReplaceAll(got, "\r", "") != want {
			t.Errorf("the log holds %s", got)
		}
		for _, from := range [][]string{{"--since", "2026-01-01"}, {}} {
			var result struct {
				Summary struct{ Calls, Unchanged int }
				Changes []struct {
					Change string
					Tool   string `json:"tool_name"`
				}
			}
			out := outputOf(t, dir, append([]string{"replay", "--allow-inconclusive", "--format", "json"}, from...)...)
			err := json.Unmarshal([]byte(out), &result)
			// One call compared the masked card. A fact or a total that looked edited would spoil the refunds.
			if err != nil || result.Summary.Calls != 10 || result.Summary.Unchanged < 9 || len(result.Changes) > 0 && result.Changes[0].Tool != "compare" {
				t.Errorf("replay %v gave %s", from, out)
			}
		}
	}
	check()
	outputOf(t, dir, "audit", "compact")
	check()
}

func TestAFormat1StateFileOpensWhole(t *testing.T) {
	t.Parallel()
	useFrozenState(t, "v1")
}

func TestFormat1StateInValkeyOpensWhole(t *testing.T) {
	t.Parallel()
	server := valkeytest.Start(t, valkeytest.Options{})
	client, err := redis.Dial("tcp", server.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	commands, err := os.ReadFile("testdata/frozen/valkey-v1.jsonl")
	for line := range bytes.Lines(commands) {
		var command []any
		if err = json.Unmarshal(line, &command); err == nil {
			_, err = client.Do(command[0].(string), command[1:]...)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	useFrozenState(t, "v1", "DOGWOOD_STATE_URL="+server.URL)
}

func useFrozenState(t *testing.T, version string, env ...string) {
	var refunds atomic.Int64
	hotel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refund" {
			refunds.Add(1)
		}
		_, _ = io.WriteString(w, `{"status":"new"}`)
	}))
	defer hotel.Close()
	g := startGatewayWith(t, frozenWorkspace(t, version), append(env, "HOTEL_URL="+hotel.URL))
	call := func(session, tool, arguments, more string) gatewayAnswer {
		return g.Send("POST", "/v1/invoke", `{"session_id":"`+session+`","tool_name":"`+tool+`","parameters":`+arguments+more+`}`)
	}

	call("s1", "refund", `{"id":"B1","amount":30}`, `,"request_id":"r1"`).Want(t, 200, "OK", `"done"`)
	call("s1", "refund", `{"id":"B1","amount":81}`, "").Want(t, 422, "RULE_VIOLATION")
	call("s1", "refund", `{"id":"B2","amount":1}`, "").Want(t, 422, "RULE_VIOLATION")
	call("s1", "refund", `{"id":"B1","amount":71}`, "").Want(t, 403, "POLICY_DENIED")
	// Format 1 kept masks in place of values, so these may be the very values that the rules refuse.
	call("s1", "compare", `{"id":"B1","card":"4111111111111111"}`, "").Want(t, 422, "RULE_VIOLATION")
	call("s1", "compare", `{"id":"B1","hotel":"Hotel Adler ***"}`, "").Want(t, 422, "RULE_VIOLATION")
	call("s1", "compare", `{"id":"B1","phone":"13812348000"}`, "").Want(t, 422, "RULE_VIOLATION")
	if refunds.Load() != 0 {
		t.Error("a refund ran again, or ran although it was refused")
	}

	var waiting struct{ Approvals []struct{ ID string } }
	listed := g.Send("GET", "/v1/approvals", "", "Authorization", "Bearer "+approverToken)
	if err := json.Unmarshal([]byte(listed.Body), &waiting); err != nil || len(waiting.Approvals) != 1 {
		t.Fatalf("the approvals are %s", listed.Body)
	}
	g.Approve(waiting.Approvals[0].ID)
	call("s1", "refund", `{"id":"B1","amount":60}`, "").Want(t, 200, "OK", `"new"`)
	// The user has now had 140 of 150, and this session 50 of 100.
	call("s2", "refund", `{"id":"B2","amount":11}`, "").Want(t, 403, "POLICY_DENIED")
	call("s2", "refund", `{"id":"B2","amount":10}`, "").Want(t, 200, "OK")
	if refunds.Load() != 2 {
		t.Errorf("%d refunds ran, want 2", refunds.Load())
	}
	g.Stop()
	outputOf(t, g.Dir, "audit", "verify")
}
