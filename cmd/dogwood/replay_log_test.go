package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/dogwood-cli/dogwood/internal/replay"
)

const refundContracts = `
match: {tools: ["*"]}
upstream: tool
rate_limit: 1e6
sensitive_fields: [pin, phone]
---
name: look
version: 1
description: d
permission: read
input_schema: {properties: {id: {type: string}, note: {type: string}}}
remember: [{fact: order, key: args.id, value: '{"id": result.id}'}]
---
name: refund
version: 1
description: d
permission: write
confirm: false
input_schema: {properties: {id: {type: string}, n: {type: integer}, act: {type: string}, pin: {type: integer}, note: {type: string}}}
rules: [{id: pin, check: "!has(args.pin) || args.pin > 500000"}]
totals: {paid: {add: args.n, scope: user, window: 24h}}
---
name: voucher
version: 1
description: d
permission: write
confirm: false
input_schema: {properties: {worth: {type: integer}}}
totals: {paid: {add: args.worth, scope: user, window: 24h}}
`

const refundPolicies = `
@id("all") permit (principal, action, resource);
@id("cap") forbid (principal, action, resource == Tool::"refund") when { context.totals.paid > principal.vars.cap };
`

// recordedShop is a workspace with an audit log, whose rules a test then edits.
type recordedShop struct {
	t   *testing.T
	dir string
	env []string
}

func newRefundShop(t *testing.T, settings string) *recordedShop {
	_, upstreams := newEchoTool(t)
	return &recordedShop{t: t, dir: writeWorkspace(t, t.TempDir(), "contracts/c.yaml", refundContracts, "policies/p.cedar", refundPolicies,
		"dogwood.yaml", "vars: {cap: 500}\n"+settings+"\n"+upstreams)}
}

// record sends calls written as "USER HOURS TOOL ARGUMENTS", each in a session of its own, some hours after the one before.
func (s *recordedShop) record(start time.Time, calls ...string) {
	gateways := newClockedSite(s.dir, start)
	defer gateways.stop()
	for i, text := range calls {
		c := toolCall{session: fmt.Sprint("s", i+1)}
		if _, err := fmt.Sscan(text, &c.user, &c.after, &c.tool, &c.arguments); err != nil {
			s.t.Fatal(err)
		}
		c.after *= time.Hour
		gateways.send(c)
	}
}

// edit writes the contracts with some texts replaced, each followed by what takes its place.
func (s *recordedShop) edit(replacements ...string) *recordedShop {
	writeWorkspace(s.t, s.dir, "contracts/c.yaml", strings.NewReplacer(replacements...).Replace(refundContracts))
	return s
}

// run returns both outputs of a command.
func (s *recordedShop) run(wantCode int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, problems strings.Builder
	cmd := exec.Command("dogwood", append([]string{"-C", s.dir}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), s.env...), &out, &problems
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		s.t.Fatalf("dogwood %v ended with %v:\n%s%s", args, cmd.ProcessState, &out, &problems)
	}
	return out.String(), problems.String()
}

// wantChanges replays, and compares the changes as "SESSION:KIND ...".
func (s *recordedShop) wantChanges(want string, args ...string) (result replay.Result, stderr string) {
	s.t.Helper()
	stdout, stderr := s.run(min(1, len(want)), append([]string{"replay", "--format", "json"}, args...)...)
	var got []string
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		s.t.Fatal(err)
	}
	for _, change := range result.Changes {
		got = append(got, change.SessionID+":"+string(change.Change))
	}
	if strings.Join(got, " ") != want {
		s.t.Errorf("replay %v: got %q, want %q\n%s", args, got, want, stderr)
	}
	return result, stderr
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestAChangedVerdictCarriesForwardInAUsersTotal(t *testing.T) {
	t.Parallel()
	s := newRefundShop(t, "")
	s.record(time.Now().Add(-time.Hour), `u1 0 refund {"n":250}`, `u2 0 refund {"n":400}`, `u1 0 refund {"n":200}`,
		`u2 0 refund {"n":300}`, `u1 0 refund {"n":40}`, `u2 0 refund {"n":90}`, `u3 0 refund {"act":"refuse","note":"<b>`+strings.Repeat("x", 80)+`","n":301}`)
	exported, _ := s.run(0, "audit", "export")
	writeWorkspace(t, s.dir, "traces/all.jsonl", exported)
	for _, from := range [][]string{{"--since", "2h"}, {}} {
		s.wantChanges("", from...)
		lower, _ := s.wantChanges("s2:newly_denied s3:newly_denied s4:newly_allowed s6:newly_denied s7:newly_denied", append(from, "--var", "cap=300")...)
		higher, _ := s.wantChanges("s4:newly_allowed s6:newly_denied", append(from, "--var", "cap=750")...)
		if lower.Summary.UsersAffected != 3 || higher.Summary.UsersAffected != 1 || lower.Changes[0].UserID != "u2" {
			t.Errorf("got %+v and %+v", lower.Summary, higher.Summary)
		}
	}
	s.wantChanges("s4:newly_allowed", "s4", "--var", "cap=300")
	s.wantChanges("s4:newly_allowed", "s4", "--var", "cap=300", "--from", filepath.Join(s.dir, ".dogwood", "audit"))
	text, _ := s.run(1, "replay", "--since", "2h", "--var", "cap=300")
	wantText(t, text, "4 calls of 3 users; 1 had failed in the tool anyway", "3 users affected")
	text, _ = s.run(1, "replay", "s7", "--var", "cap=300")
	page, _ := s.run(1, "replay", "--var", "cap=300", "--format", "html")
	wantText(t, text, `x…,"n":301}`, "newly denied (the tool had failed)")
	wantText(t, page, "<b>3</b>users affected", "&lt;b&gt;xxx")

	for args, want := range map[string]string{"cpa=1": "write cap", "cap": "write NAME=VALUE", "cap=many": "type is"} {
		_, problem := s.run(2, "replay", "--var", args)
		wantText(t, problem, want)
	}
	writeWorkspace(t, s.dir, "lower.yaml", "vars: {cap: 300}")
	lower := []string{"--config", filepath.Join(s.dir, "lower.yaml")}
	s.run(0, append(lower, "replay", "--update")...)
	s.wantChanges("", lower...)
	s.wantChanges("s2:newly_allowed s3:newly_allowed s4:newly_denied s6:newly_allowed s7:newly_allowed")
}

func TestAnEditedTotalIsRebuiltFromOneWindowFurtherBack(t *testing.T) {
	t.Parallel()
	s, start := newRefundShop(t, ""), time.Now().Add(-100*time.Hour)
	s.record(start, `u1 0 refund {"n":300}`, `u1 30 refund {"n":100}`, `u1 1 voucher {"worth":150}`, `u1 9 refund {"n":150}`, `u1 40 refund {"n":450}`)
	since := []string{"--since", start.Add(35 * time.Hour).Format(time.RFC3339)}
	s.wantChanges("", since...)
	s.edit("24h", "48h").wantChanges("s4:newly_denied", since...)
	s.wantChanges("s4:newly_denied", "s4")
	s.wantChanges("s5:newly_denied", "--since", start.Add(50*time.Hour).Format(time.RFC3339))
	s.wantChanges("", "--until", start.Add(35*time.Hour).Format(time.RFC3339))
	s.edit("add: args.worth", "add: args.worth * 2").wantChanges("s4:newly_denied", since...)

	writeWorkspace(t, s.dir, "policies/count.cedar", `forbid (principal, action, resource) when { context has totals.calls && context.totals.calls > 2 };`)
	s.edit("totals: {", `totals: {calls: {add: "1", scope: user, window: 24h}, `).wantChanges("s4:newly_denied", since...)
}

func TestAUsersLabelIsTakenAgainFromEarlierSessions(t *testing.T) {
	t.Parallel()
	s, start := newRefundShop(t, ""), time.Now().Add(-100*time.Hour)
	s.record(start, `u1 0 look {"id":"a"}`, `u1 2 refund {"n":1}`, `u2 0 refund {"n":1}`, `u1 2 refund {"n":1}`)
	s.edit("remember:", "labels: [{name: seen, scope: user, window: 3h}]\nremember:", "rules: [", `rules: [{check: "!('seen' in labels)"}, `)
	s.wantChanges("s2:newly_denied", "--since", start.Add(time.Hour).Format(time.RFC3339))
	s.wantChanges("s2:newly_denied", "s2")
}

// The fix needs a field that nothing remembered at the time.
var checksThePrice = []string{
	`{"id": result.id}`, `{"id": result.id, "price": result.price}`,
	`rules: [`, `rules: [{id: price, check: "args.n <= facts.order[args.id].price"}, `,
}

func recordAnIncident(t *testing.T, settings string, env ...string) *recordedShop {
	s := newRefundShop(t, settings)
	s.env = env
	g := processSite{startGatewayWith(t, s.dir, env)}
	for _, c := range [][2]string{{"look", `{"id":"a","note":"a private note"}`}, {"refund", `{"id":"a","n":100,"pin":654321}`}, {"refund", `{"id":"a","n":301}`}} {
		g.send(toolCall{user: "u1", session: "s1", tool: c[0], arguments: c[1]})
	}
	eventually(t, "the evidence", func() bool {
		_, warnings := s.run(0, "audit", "trace", "s1")
		return warnings == ""
	})
	g.Kill()
	return s
}

func TestAFixThatNeedsOneMoreFieldIsTriedOnEvidence(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	s := recordAnIncident(t, "", "DOGWOOD_IDENTITY=", "HOME="+home, "XDG_CONFIG_HOME="+home)
	s.wantChanges("", "--since", "1h") // The rule pin reads a masked argument.
	shown, _ := s.run(0, "audit", "trace", "s1")
	exported, _ := s.run(0, "audit", "export")
	test, _ := s.run(0, "audit", "export", "--format", "test")
	queried, _ := s.run(0, "audit", "query", "SELECT * FROM audit")
	wantText(t, shown+exported, `"price":300`, `"phone":"***"`)
	if all := shown + exported + test + queried; strings.Contains(all, "654321") || strings.Contains(all, "13812348000") || strings.Contains(queried, ":300") {
		t.Errorf("a hidden value got out:\n%s", all)
	}

	s.edit(checksThePrice...).wantChanges("s1:newly_denied", "--since", "1h")
	writeWorkspace(t, s.dir, "tests/incident.yaml", test)
	failed, _ := s.run(1, "test")
	wantText(t, failed, "want allow", "got deny by price")

	s.edit("remember:", "output_schema: {required: [absent]}\nremember:").wantChanges("s1:changed", "--since", "1h")
	s.edit("args.pin > 500000", "args.pin > 700000").wantChanges("s1:newly_denied", "--since", "1h")
	s.edit(`"id": result.id`, `"id": result.phone`, "rules: [", `rules: [{check: "facts.order[args.id].id != '1'"}, `)
	result, _ := s.wantChanges("s1:inconclusive s1:inconclusive", "--since", "1h")
	wantText(t, result.Changes[0].After.Message, "a masked value that was not kept")
}

func TestWithoutItsEvidenceReplaySaysWhatItLacks(t *testing.T) {
	t.Parallel()
	s := recordAnIncident(t, "").edit(checksThePrice...)
	lacks := func(warning, fix string, args ...string) {
		t.Helper()
		result, stderr := s.wantChanges("s1:inconclusive s1:inconclusive", append(args, "--since", "1h")...)
		wantText(t, stderr, warning)
		wantText(t, result.Changes[1].After.Message+". "+result.Changes[1].After.Fix, "the rule price reads facts.order", fix)
		s.run(0, "audit", "verify")
	}
	other, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	wrongKey := filepath.Join(writeWorkspace(t, t.TempDir(), "key", other.String()), "key")
	lacks("does not open it", "--identity FILE", "--identity", wrongKey)
	s.env = []string{"DOGWOOD_IDENTITY=", "HOME=" + t.TempDir(), "XDG_CONFIG_HOME=" + t.TempDir()}
	lacks("there is no key to open it", "DOGWOOD_IDENTITY")
	test, _ := s.run(0, "audit", "export", "--format", "test")
	wantText(t, test, "left out: refund", "the fact order has been edited since")

	s.env = nil
	files, _ := filepath.Glob(filepath.Join(s.dir, ".dogwood", "audit", "evidence", "*"))
	if len(files) == 0 || os.WriteFile(files[0], []byte("something else"), 0o600) != nil {
		t.Fatal(files)
	}
	lacks("is damaged", "is damaged")
}

func TestRecordResultsFalseKeepsNoEvidence(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"audit: {record_results: false}", "audit: {evidence: off}"} {
		s := newRefundShop(t, settings)
		s.record(time.Now().Add(-time.Minute), `u1 0 look {"id":"a"}`)
		if _, err := os.Stat(filepath.Join(s.dir, ".dogwood", "audit", "evidence")); err == nil {
			t.Errorf("%s kept evidence", settings)
		}
		s.edit("remember:", "output_schema: {required: [absent]}\nremember:").wantChanges("s1:inconclusive", "--since", "1h")
	}
}

func TestAGatewayWhoseLogIsDeletedRefusesCalls(t *testing.T) {
	t.Parallel()
	g := startGateway(t, newRefundShop(t, "").dir)
	g.Invoke("refund", `{"n":400}`).Want(t, 200, "OK")
	// It goes in one step, since the gateway may notice while it is being emptied.
	away := filepath.Join(g.Dir, "away")
	if err := errors.Join(os.Rename(filepath.Join(g.Dir, ".dogwood", "audit"), away), os.RemoveAll(away)); err != nil {
		t.Fatal(err)
	}
	g.Invoke("refund", `{"n":10}`).Want(t, 503, "UNAVAILABLE")
	if ready := g.Send("GET", "/readyz", ""); ready.Status != 503 {
		t.Errorf("/readyz gave %d", ready.Status)
	}
	g.AwaitLog("folder was deleted or replaced")
	g.Stop()
	if records := g.Records(); len(records) != 2 || records[0].Code != "OK" {
		t.Errorf("the log has %+v", records)
	}
}
