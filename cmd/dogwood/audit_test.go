package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// TestAuditScripts runs testdata/audit, with two more commands:
//
//	record DIR FILE   run the log's writer once over a trace file; UNKNOWN marks an intent
//	newest DIR        set $NEWEST to the log's last sealed file
func TestAuditScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/audit",
		UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"record": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(recordInAuditLog(ts.MkAbs(args[0]), ts.ReadFile(args[1])))
			},
			"newest": func(ts *testscript.TestScript, _ bool, args []string) {
				files, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "date=*", "*.parquet"))
				ts.Check(err)
				ts.Setenv("NEWEST", files[len(files)-1])
			},
		},
	})
}

func recordInAuditLog(dir, lines string) (err error) {
	log, err := audit.Open(audit.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	for line := range strings.Lines(lines) {
		var r trace.Record
		if err := r.Unmarshal([]byte(line)); err != nil {
			return err
		}
		write := log.Record
		if r.ExecutionStatus == trace.Unknown {
			write = log.Intent
		}
		if err := write(context.Background(), &r); err != nil {
			return err
		}
	}
	return nil
}

// The commands and queries in docs/audit.md run as written, on what a gateway
// recorded in the example workspace.
func TestAuditManual(t *testing.T) {
	root, dir := testenv.Root(t), filepath.Join(t.TempDir(), "examples")
	if err := copyExamples(root, dir); err != nil {
		t.Fatal(err)
	}
	gateway := startGateway(t, dir, "--mock")
	for _, body := range []string{
		`{"trace_id": "t-42", "tool_name": "query_order", "parameters": {"order_id": "20230415-001"}}`,
		`{"trace_id": "t-42", "tool_name": "delete_database", "parameters": {"database": "shop"}}`,
	} {
		gateway.Send("POST", "/v1/invoke", body, "X-Dogwood-Agent", "support", "X-Dogwood-User", "u1", "X-Dogwood-Tenant", "acme", "X-Dogwood-Roles", "normal_user")
	}
	gateway.Stop()

	page, err := os.ReadFile(filepath.Join(root, "docs", "audit.md"))
	if err != nil {
		t.Fatal(err)
	}
	var all []byte
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		shell := exec.Command(testenv.Program(t, "sh"), "-ec", string(block[1]))
		shell.Dir = dir
		out, err := shell.CombinedOutput()
		if err != nil {
			t.Fatalf("%s\n%v\n%s", block[1], err, out)
		}
		all = append(all, out...)
	}
	for _, want := range []string{"delete_database", "user_id,refunded", "ok 2 rows"} {
		if !bytes.Contains(all, []byte(want)) {
			t.Errorf("%q is not in:\n%s", want, all)
		}
	}
}
