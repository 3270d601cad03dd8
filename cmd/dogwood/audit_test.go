package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dogwood-cli/dogwood/internal/audit"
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
			"exits": exits, "record": recordInAuditLog,
			"newest": func(ts *testscript.TestScript, _ bool, args []string) {
				files, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "date=*", "*.parquet"))
				ts.Check(err)
				ts.Setenv("NEWEST", files[len(files)-1])
			},
		},
	})
}

func recordInAuditLog(ts *testscript.TestScript, _ bool, args []string) {
	lines, err := os.ReadFile(ts.MkAbs(args[1]))
	ts.Check(err)
	log, err := audit.Open(audit.Options{Dir: ts.MkAbs(args[0])})
	ts.Check(err)
	for line := range strings.Lines(string(lines)) {
		var r trace.Record
		ts.Check(r.Unmarshal([]byte(line)))
		if r.ExecutionStatus == trace.Unknown {
			ts.Check(log.Intent(context.Background(), &r))
		} else {
			ts.Check(log.Record(context.Background(), &r))
		}
	}
	ts.Check(log.Close())
}
