package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

var shellCommands = []string{
	"cat a.txt", "cat .env", "cat .e*", "cat *", "cat sub/*", "cat none*", "cat link", "cd sub && cat up/.env", "cd sub; cat back", "cat deep/../key.pem",
	"cat $(ls)", "echo a | sh", "git push origin HEAD:main", "echo a > rules/p.cedar", "rm -rf .", "for f in *.pem; do cat $f; done",
	"MAIL=ann@example.com cat link", "MAIL=ann@example.com cat a.txt", "cat people/*",
}

func shellWorkspace(keys, condition string) string {
	return `-- contracts/c.yaml --
{name: sh, version: 1, description: d, permission: exec, confirm: false, rate_limit: {rate: 1000}, output: {redact: [email]},
  input_schema: {properties: {command: {type: string}}}, ` + keys + `}
-- policies/p.cedar --
@id("all") permit (principal, action, resource);
@id("p") forbid (principal, action, resource) when { ` + condition + " };\n"
}

// The live engine has the disk, and replay has only the records.
func TestShellCallsReplayAsAGatewayDecidesThem(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{".env", "a.txt", "key.pem", "sub/key.pem", "sub/in/a", "rules/p.cedar", "people/ann@example.com"} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"link": ".env", "sub/up": "..", "sub/back": "../.env", "deep": "sub/in"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("needs symbolic links:", err)
		}
	}
	run := func(text string, evidence bool) (trace string, effects []policy.Effect) {
		l := &live{}
		engine := runtime.New(workspacetest.Load(t, text), runtime.Options{
			Store: state.NewMemory(time.Now), Backend: l, Audit: l, Evidence: evidence,
			Disk: func(ws *workspace.Workspace, tool *workspace.Tool) decide.Disk {
				disk := ws.LocalDisk(tool, dir)
				disk.Own, disk.Private = []string{dir + "/rules"}, nil
				return disk
			},
		})
		for _, command := range shellCommands {
			effects = append(effects, engine.Run(t.Context(), &decide.Call{
				Caller: decide.Caller{Agent: "a", User: "u"}, Tool: "sh", TraceID: "t", Tags: map[string]string{guard.DirTag: dir},
				Arguments: jsonvalue.Encode(jsonvalue.Object{"command": command}),
			}).Decision.Effect)
		}
		if !evidence && strings.Contains(l.lines.String(), "ann@") {
			t.Errorf("the log has a masked value:\n%s", l.lines.String())
		}
		return write(t, l.lines.String()), effects
	}
	const guarded = "shell: {argument: command}"
	workspaces := []string{
		shellWorkspace(guarded, `context has part.name && context.part.name == ".env"`),
		shellWorkspace(guarded, `context has part.relative && context.part.relative like "sub/*.pem"`),
		shellWorkspace(guarded, `context has part.name && context.part.name like "ann*"`),
		shellWorkspace(guarded, `context has part.computed`),
		shellWorkspace("shell: {argument: command, opaque: deny}", `context has part.program && context.part.args.containsAll(["push", "main"])`),
		shellWorkspace("groups: [unguarded]", "false"),
	}
	words := map[policy.Effect]string{policy.Allow: "allow", policy.Confirm: "confirm", policy.Deny: "deny"}
	for _, evidence := range []bool{false, true} {
		for i, then := range workspaces {
			trace, effectsThen := run(then, evidence)
			for j, today := range workspaces {
				_, effects := run(today, false)
				result, err := replay.Files(t.Context(), workspacetest.Load(t, today), []string{trace}, replay.Options{})
				if err != nil {
					t.Fatal(err)
				}
				got := map[int]string{}
				for _, change := range result.Changes {
					got[change.Line-1] = change.After.Decision
				}
				for line, command := range shellCommands {
					verdict, changed := got[line]
					if !changed {
						verdict = words[effectsThen[line]]
					}
					mayLack := i != j && max(i, j) == len(workspaces)-1 || strings.Contains(command, "people") || strings.Contains(command, "@") && (!evidence || strings.Contains(command, "link"))
					if verdict != words[effects[line]] && (verdict != "unknown" || !mayLack) {
						t.Errorf("evidence %t, from workspace %d to %d: %s replays as %s, and a gateway says %s", evidence, i, j, command, verdict, words[effects[line]])
					}
				}
			}
		}
	}
}
