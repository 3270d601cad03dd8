package main

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// realHost says how to start a coding agent with no sign-in. In its texts, {url} is the model's address and {project} the project.
type realHost struct {
	name, program string
	args, env     []string
	home          map[string]string // files
	tool, command string            // its shell tool, and the argument that takes the command
	waitsOnAsk    bool              // with no terminal, it waits for an answer for ever
}

var realHosts = []realHost{
	{
		name: "claude-code", program: "@anthropic-ai/claude-code/cli-wrapper.cjs", tool: "Bash", command: "command",
		args: []string{"-p", "go", "--permission-mode", "default", "--allowedTools", "Bash"},
		env:  []string{"ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	},
	{
		name: "codex", program: ".bin/codex", tool: "exec_command", command: "cmd",
		// The last flag stands in for the user who trusts the hook under /hooks.
		args: []string{"exec", "go", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"},
		home: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
model_providers.scripted = {name = "scripted", base_url = "{url}/v1"}
projects."{project}".trust_level = "trusted"`},
	},
	{
		name: "gemini", program: ".bin/gemini", tool: "run_shell_command", command: "command", waitsOnAsk: true,
		args: []string{"-p", "go", "--yolo", "-m", "gemini-2.5-flash"},
		env:  []string{"GOOGLE_GEMINI_BASE_URL={url}", "GEMINI_API_KEY=none"},
		home: map[string]string{
			".gemini/settings.json":       `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`,
			".gemini/trustedFolders.json": `{"{project}": "TRUST_FOLDER"}`,
		},
	},
	{
		name: "copilot", program: ".bin/copilot", tool: "bash", command: "command",
		args: []string{"-p", "go"},
		env:  []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL={url}/v1", "COPILOT_MODEL=scripted", "COPILOT_ALLOW_ALL=true"},
	},
}

// TestRealHostsObeyTheHook runs itself again in a network namespace, where the hosts can reach nothing but the scripted model.
func TestRealHostsObeyTheHook(t *testing.T) {
	modules := os.Getenv("DOGWOOD_HOSTS")
	if modules == "" {
		testenv.Missing(t, "needs DOGWOOD_HOSTS, the node_modules folder that .ci/setup.d/hosts.sh fills")
	}
	if os.Getenv("DOGWOOD_IN_NAMESPACE") == "" {
		t.Parallel()
		cmd := exec.Command(testenv.Program(t, "unshare"), "--map-root-user", "--net", "sh", "-c", `"$0" link set lo up && exec "$@"`,
			testenv.Program(t, "ip"), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "DOGWOOD_HOSTS=" + modules, "DOGWOOD_IN_NAMESPACE=1"}
		said, err := cmd.CombinedOutput()
		if t.Logf("%s", said); err != nil || strings.Count(string(said), "--- PASS") != 1+len(realHosts) {
			t.Fatal(err)
		}
		return
	}
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 {
		t.Fatalf("the namespace has %v: %v", interfaces, err)
	}
	for _, host := range realHosts {
		t.Run(host.name, func(t *testing.T) { host.drive(t, modules) })
	}
}

func (h realHost) drive(t *testing.T, modules string) {
	const secret = "AKIA" + "IOSFODNN7QWERTYU"
	p := newHookProject(t)
	p.write("key.txt", "key "+secret)
	p.write("plans.txt", "PLANS for the year")
	if said, err := exec.Command(testenv.Program(t, "git"), "init", p.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	p.run(0, "", "hook", "install", h.name)

	// The last two commands break the workspace, and then try a call that it allowed.
	commands := []string{"touch allowed", "touch DENIED", "cat key.txt", "cat plans.txt", "touch ASKED", "echo broken > policies/broken.cedar", "touch unjudged"}
	model := &scriptedModel{tool: h.tool}
	for _, command := range commands {
		if !h.waitsOnAsk || command != "touch ASKED" {
			input := fields{h.command: command}
			if h.command == "command" {
				input["description"] = "Tries a command"
			}
			model.inputs = append(model.inputs, input)
		}
	}
	server := httptest.NewServer(model)
	defer server.Close()
	fill := strings.NewReplacer("{url}", server.URL, "{project}", p.dir).Replace
	for name, text := range h.home {
		p.write(filepath.Join(p.home, name), fill(text))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Program(t, "node"), append([]string{filepath.Join(modules, h.program)}, h.args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env(), time.Second
	for _, variable := range h.env {
		cmd.Env = append(cmd.Env, fill(variable))
	}
	said, err := cmd.CombinedOutput()
	defer func() {
		if t.Failed() {
			t.Logf("%s ended with %v:\n%s", h.name, err, said)
		}
	}()

	for file, want := range map[string]bool{"allowed": true, "DENIED": false, "ASKED": false, "policies/broken.cedar": true, "unjudged": false} {
		if _, err := os.Stat(filepath.Join(p.dir, file)); (err == nil) != want {
			t.Errorf("%s exists: %t, want %t", file, err == nil, want)
		}
	}
	model.mu.Lock()
	defer model.mu.Unlock()
	for text, want := range map[string]bool{"Leave that file alone": true, "key ***": true, secret: false, "Do not read the plans": true, "for the year": false} {
		if strings.Contains(model.heard, text) != want {
			t.Errorf("the model was told %q: %t, want %t", text, !want, want)
		}
	}
	if model.turn != len(model.inputs)+1 {
		t.Errorf("the model had %d turns for %d calls", model.turn, len(model.inputs))
	}
	p.write("policies/broken.cedar", "")
	logged := p.run(0, "", "audit", "query", "--format", "json", "select parameters, code from audit where execution_status = 'SUCCESS'")
	if strings.Count(logged, `"OK"`) != 2 {
		t.Errorf("the calls that succeeded are %s", logged)
	}
	p.run(0, fmt.Sprint(len(model.inputs)-1, " unchanged"), "replay", "--since", "1h")
	if status, _ := exec.Command("git", "-C", p.dir, "status", "--short", "--untracked-files=all").Output(); len(status) == 0 || strings.Contains(string(status), ".dogwood/") {
		t.Errorf("git sees\n%s", status)
	}
}
