package gateway

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/gateway/telemetry"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const gone = "(deleted)"

func numberTool(name string, version int, more string) string {
	return fmt.Sprintf("{name: %s, version: %d, description: Runs., permission: read, mocks: [{result: 1}], input_schema: {type: object, required: [n], properties: {n: {type: integer}}}%s}", name, version, more)
}

func TestADeletedFileLosesItsPermitsAndKeepsItsForbids(t *testing.T) {
	const (
		permitA  = `permit (principal, action, resource == Tool::"a");`
		forbid1  = `forbid (principal, action, resource == Tool::"a") when { context.n == 1 };`
		permitB  = `permit (principal, action, resource == Tool::"b"); forbid (principal, action, resource == Tool::"b") when { context.n == 1 };`
		ruleNot2 = `{match: {tools: [a, b]}, rules: [{check: args.n != 2, fix: Not 2.}]}`
		atFirst  = "a3 b3"
	)
	type step struct {
		files  []string // names and texts in turn; none stands for SIGHUP
		runs   string   // of a1, a2, a3, b1, b2 and b3
		logged string
	}
	edit := func(runs, logged string, files ...string) step { return step{files, runs, logged} }
	for name, steps := range map[string][]step{
		"forbids, deleted and put back": {edit(atFirst, "stay in force", "policies/stop.cedar", gone), edit(atFirst, "reloaded", "policies/stop.cedar", forbid1)},
		"forbids, emptied":              {edit(atFirst, "file=policies/stop.cedar", "policies/stop.cedar", " \n"), edit("a1 a3 b3", "reloaded")},
		"forbids, edited on purpose":    {edit("a1 a3 b3", "reloaded", "policies/stop.cedar", "// None.")},
		"other edits go on":             {edit(atFirst, "", "policies/stop.cedar", gone), edit("a3", "stay in force", "policies/b.cedar", "// None.")},
		"permits beside forbids":        {edit("a3", "stay in force", "policies/b.cedar", gone), edit(atFirst, "", "policies/new.cedar", "permit (principal, action, resource);")},
		"a renamed file":                {edit(atFirst, "", "policies/stop.cedar", gone, "policies/halt.cedar", forbid1), edit("a1 a3 b3", "", "policies/halt.cedar", "// None.")},
		"rules":                         {edit(atFirst, "file=contracts/rules.yaml", "contracts/rules.yaml", gone), edit("a2 a3 b2 b3", "")},
		"a tool, which comes back first": {
			edit("a3", "", "contracts/b.yaml", gone, "policies/b.cedar", gone, "contracts/rules.yaml", gone),
			edit(atFirst, "", "contracts/b.yaml", numberTool("b", 1, ""), "policies/new.cedar", "permit (principal, action, resource);"),
		},
		"everything": {
			edit("", "", "contracts/a.yaml", gone, "contracts/b.yaml", gone, "contracts/rules.yaml", gone, "policies/a.cedar", gone, "policies/b.cedar", gone, "policies/stop.cedar", gone),
			edit("a3", "", "contracts/a.yaml", numberTool("a", 1, ""), "policies/a.cedar", permitA),
		},
		"permits, beside a broken file": {edit("b3", "reload failed", "policies/a.cedar", gone, "policies/new.cedar", "forbid ("), edit(atFirst, "reload failed", "policies/a.cedar", permitA)},
		"a newer version": {
			edit("b3", "", "contracts/a2.yaml", numberTool("a", 2, ", rules: [{check: args.n != 3, fix: Not 3.}]")),
			edit("b3", "without its rules", "contracts/a2.yaml", gone), edit(atFirst, ""),
		},
		// The old group and the new permit together would let a1 and b1 run.
		"a group, beside a new permit": {
			edit("", "", "contracts/group.yaml", "{match: {tools: [a]}, groups: [open]}", "contracts/b.yaml", numberTool("b", 1, ", groups: [open]"), "policies/a.cedar", "// None.", "policies/b.cedar", "// None."),
			edit("", "sets groups", "contracts/group.yaml", gone, "policies/a.cedar", `permit (principal, action, resource in ToolGroup::"open");`), edit("b1 b3", ""),
		},
		"the settings": {edit(atFirst, "dogwood.yaml is empty", "dogwood.yaml", ""), edit(atFirst, "dogwood.yaml is gone", "dogwood.yaml", gone)},
	} {
		t.Run(name, func(t *testing.T) {
			s, log := startReloading(t, "dogwood.yaml", "version: 1", "contracts/a.yaml", numberTool("a", 1, ""), "contracts/b.yaml", numberTool("b", 1, ""),
				"contracts/rules.yaml", ruleNot2, "policies/a.cedar", permitA, "policies/b.cedar", permitB, "policies/stop.cedar", forbid1)
			for i, step := range steps {
				log.Reset()
				changeFiles(t, s.Dir, step.files)
				s.reload(s.prepare(step.files == nil))
				var ran []string
				for _, call := range strings.Fields("a1 a2 a3 b1 b2 b3") {
					if s.gateway.Engine.Run(t.Context(), &decide.Call{Tool: call[:1], Arguments: jsonvalue.Raw(`{"n":` + call[1:] + `}`)}).Code == decide.OK {
						ran = append(ran, call)
					}
				}
				if got := strings.Join(ran, " "); got != step.runs || !strings.Contains(log.String(), step.logged) {
					t.Fatalf("after step %d, %q ran; want %q, and %q in the log:\n%s", i+1, got, step.runs, step.logged, log)
				}
			}
		})
	}
}

// startReloading makes a service that reloads only when the test says so.
func startReloading(t *testing.T, files ...string) (*service, *strings.Builder) {
	log := new(strings.Builder)
	s := &service{Config: Config{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(log, nil)), Override: func(*settings.Settings) error { return nil }}}
	changeFiles(t, s.Dir, files)
	s.good = s.load()
	observer, err := telemetry.New(s.good.Settings.Telemetry, "test", s.Logger)
	if err := errors.Join(err, s.good.err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(observer.Close)
	engine := runtime.New(s.good.Workspace, runtime.Options{Store: state.NewMemory(time.Now), Backend: upstream.Mocks{}})
	s.settings, s.observer, s.gateway = s.good.Settings, observer, New(Options{Engine: engine, Identity: identity.Local{}, Observer: observer, Logger: s.Logger})
	return s, log
}

func changeFiles(t *testing.T, dir string, files []string) {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600))
		if files[i+1] == gone {
			err = os.Remove(path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
