package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// testdata/frozen/v1 is a log as format 1 wrote it, and is never written again:
// one expired file, these records sealed, and call(1) and the intent of call(2)
// in the journal of a gateway that died.
func frozenRecords() []*trace.Record {
	return []*trace.Record{{
		V: 1, Kind: trace.KindCall, TraceID: "t", SessionID: "s", CallID: "c", Timestamp: trace.At(noon),
		AgentID: "support", UserID: "u1", TenantID: "acme", Roles: []string{"b", "a"}, ContextTags: map[string]string{"app": "web", "语言": ""},
		ToolName: "refund", ToolVersion: "2.1.0", Parameters: jsonvalue.Raw(`{"amount":19.90,"card":"***"}`), Masked: []string{"card"}, RequestID: "r1",
		PolicyDecision: trace.Permit, Code: "TOOL_ERROR", DenyReason: "none", Policies: []string{"refunds"}, Message: "Try later.", ErrorType: "service_down",
		NeedsConfirmation: new(false), ApprovalID: "a1", ApprovedBy: "u2", ServedFrom: trace.FromRepeat,
		ExecutionStatus: trace.Failure, ExecutionDurationMS: 12.5, Result: jsonvalue.Raw(`null`), ResultSummary: "null", Remembered: jsonvalue.Raw(`{"f":1}`),
		Seq: 3, SeqDone: 4, SessionEpoch: 5, Totals: jsonvalue.Raw(`{"refunded":19.9}`),
		BudgetUsed: &trace.BudgetUsed{Calls: 1, DurationMS: 2, MonthlyTokens: 4, Repeats: 5}, WorkspaceDigest: "d1",
	}, {
		V: 1, Kind: trace.KindModel, TraceID: "t", Timestamp: trace.At(noon), Model: "m", InputTokens: 100, OutputTokens: 20, Cost: 0.25,
		Query: "q", Prompt: "p", Response: "r",
	}}
}

const frozenHead = "08c83823e2df593de69c373c40979f5a73d03356def5b984598adfd46286680b"

func frozenLog(t *testing.T) string {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("testdata/frozen/v1")))
	return dir
}

func TestALogInFormat1IsReadAndContinued(t *testing.T) {
	dir := frozenLog(t)
	want := append(frozenRecords(), call(1), unknown(call(2)))
	wantRecords(t, readAll(dir), want)
	if head := wantSound(t, dir); head != frozenHead {
		t.Errorf("the head is %s", head)
	}
	newer := call(3)
	newer.V, newer.Stage, newer.Ending, newer.MaskedPlaces = 2, "execute", "succeeded", []string{"/parameters/card"}
	run(t, dir, newer)
	wantSound(t, dir)
	must(Compact(t.Context(), []string{dir}, Options{}))
	wantRecords(t, readAll(dir), append(want, newer))
	if v := verify(frozenHead, dir); !v.OK || v.Files != 1 {
		t.Errorf("the verdict is %+v", v)
	}
}

// testdata/frozen/v1-definitions has one call, with a column that v1's files lack.
func TestTheDefinitionsOfAFormat1LogAreRead(t *testing.T) {
	dir := frozenLog(t)
	check(os.CopyFS(dir, os.DirFS("testdata/frozen/v1-definitions")))
	wantSound(t, dir)
	defines := func(r *trace.Record) bool { return r.Definitions["totals.dose"] == "cc6d8fdb0db0" }
	if records := readAll(dir); len(records) != 5 || !slices.ContainsFunc(records, defines) {
		t.Errorf("read %+v", records)
	}
}

func TestANewerFormatAsksForAnUpgrade(t *testing.T) {
	for pattern, change := range map[string][2]string{
		"journal/*.journal":     {"journal 1", "journal 3"},
		"date=*/*.parquet":      {`{"v":1`, `{"v":3`},
		"chains/*.expired.json": {`{"v":1`, `{"v":3`},
		"chains/*[^d].json":     {`{"v":1`, `{"v":3`},
	} {
		dir := frozenLog(t)
		path := must(filepath.Glob(filepath.Join(dir, pattern)))[0]
		newer := bytes.Replace(must(os.ReadFile(path)), []byte(change[0]), []byte(change[1]), 1)
		check(os.WriteFile(path, newer, fileMode))
		wantProblem(t, verify("", dir), "upgrade dogwood")
		run(t, dir, call(3))
		if !bytes.Equal(must(os.ReadFile(path)), newer) {
			t.Errorf("a gateway changed %s", path)
		}
		if _, err := tryRead(dir); !strings.HasPrefix(pattern, "chains") && (err == nil || !strings.Contains(err.Error(), "upgrade dogwood")) {
			t.Errorf("reading %s gave %v", pattern, err)
		}
	}
}
