package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// newcomer follows a page from an empty folder. A block's language says what to do:
//
//	console       run each "$ " line; want exit 0, or that of "# exit N", and the lines shown
//	yaml, cedar   save it, if its first line is a comment that names a file
//	diff          make the edit under each "--- FILE"
//	json          save it as the client's .mcp.json
//	text          start the server in that file, and make the next of the requests
type newcomer struct {
	*testing.T
	dir       string
	env       []string
	functions string // the shell functions that the page has defined
	address   string // where the page's gateway listens
	requests  []func(*mcp.ClientSession)
}

func newNewcomer(t *testing.T) *newcomer {
	t.Parallel()
	testenv.Program(t, "git")
	home := t.TempDir()
	return &newcomer{T: t, dir: t.TempDir(), address: settings.DefaultListen, env: append(os.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "DOGWOOD_APPROVER_TOKEN="+approverToken)}
}

var savedAs = regexp.MustCompile(`^(?:#|//) (\S+\.(?:yaml|cedar))\n`)

func (n *newcomer) follow(path string) {
	for _, block := range readManualPage(n.T, path).Blocks {
		switch file := savedAs.FindStringSubmatch(block.Text); {
		case file != nil:
			writeWorkspace(n.T, n.dir, file[1], block.Text)
		case block.Language == "console":
			for _, entry := range regexp.MustCompile(`(?m)^\$ `).Split(strings.ReplaceAll(block.Text, "\\\n", ""), -1)[1:] {
				command, shown, _ := strings.Cut(entry, "\n")
				n.run(command, shown)
			}
		case block.Language == "diff":
			for _, edit := range regexp.MustCompile(`(?m)^--- `).Split(block.Text, -1)[1:] {
				file, lines, _ := strings.Cut(edit, "\n")
				n.edit(file, lines)
			}
		case block.Language == "json":
			writeWorkspace(n.T, n.dir, ".mcp.json", block.Text)
		case block.Language == "text" && len(n.requests) > 0:
			n.makeRequest()
		}
	}
}

func (n *newcomer) run(command, shown string) {
	command, comment, _ := strings.Cut(command, "   # ")
	command = strings.ReplaceAll(command, settings.DefaultListen, n.address)
	if flags, ok := strings.CutPrefix(command, "dogwood serve"); ok {
		n.address = strings.TrimPrefix(startGateway(n.T, n.dir, strings.Fields(flags)...).URL, "http://")
		return
	}
	if strings.Contains(command, "() {") {
		n.functions += command + "\n"
		return
	}
	want, _ := strconv.Atoi(strings.TrimPrefix(comment, "exit "))
	shell := exec.Command(testenv.Program(n.T, "sh"), "-ec", n.functions+command)
	shell.Dir, shell.Env = n.dir, n.env
	out, err := shell.CombinedOutput()
	if shell.ProcessState.ExitCode() != want {
		n.Fatalf("%s\nended with %v, want exit %d\n%s", command, err, want, out)
	}
	wantShown(n.T, command, string(out), shown)
}

func (n *newcomer) edit(file, lines string) {
	var before, after string
	for line := range strings.Lines(lines) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	n.replace(file, before, after)
}

func (n *newcomer) replace(file, before, after string) {
	text, err := os.ReadFile(filepath.Join(n.dir, file))
	if err != nil || strings.Count(string(text), before) != 1 {
		n.Fatalf("%s (%v) does not hold, once,\n%sbut\n%s", file, err, before, text)
	}
	writeWorkspace(n.T, n.dir, file, strings.Replace(string(text), before, after, 1))
}

func (n *newcomer) makeRequest() {
	settings, _ := os.ReadFile(filepath.Join(n.dir, ".mcp.json")) // Without it, no server is named.
	var client struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal(settings, &client); err != nil || len(client.MCPServers) != 1 {
		n.Fatalf("%s does not name one server: %v", settings, err)
	}
	for _, server := range client.MCPServers {
		cmd := exec.Command(server.Command, server.Args...)
		cmd.Dir, cmd.Env = n.dir, n.env
		session, err := newMCPClient(nil).Connect(n.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			n.Fatal(err)
		}
		n.Cleanup(func() { _ = session.Close() })
		n.requests[0](session)
		n.requests = n.requests[1:]
		_ = session.Close() // The gateway then seals its log.
	}
}

// offlineNpx stands in for npx -y, with the real servers that .ci/setup.d/release.sh installed.
const offlineNpx = `#!/bin/sh
version=${2##*@}
shift 2
exec node "$(dirname "$0")/modules/server-filesystem-$version/dist/index.js" "$@"
`

func TestManualAdoptsAndUpgradesAnMCPServer(t *testing.T) {
	n, modules := newNewcomer(t), os.Getenv("DOGWOOD_NODE_MODULES")
	if servers, _ := filepath.Glob(filepath.Join(modules, "server-filesystem-*")); len(servers) < 2 {
		testenv.Missing(t, "needs the two releases of server-filesystem in .ci/setup.d/release.sh, under $DOGWOOD_NODE_MODULES")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "npx"), []byte(offlineNpx), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(modules, filepath.Join(bin, "modules")); err != nil {
		t.Fatal(err)
	}
	n.env = append(n.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	writeWorkspace(t, n.dir, "files/notes/todo.txt", "buy milk", "files/.env", "KEY=1")
	n.requests = append(n.requests, func(client *mcp.ClientSession) {
		if list, err := client.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 14 {
			t.Errorf("the client is shown %v (%v), want the server's 14 tools", list, err)
		}
		for _, call := range [][2]string{{"read_text_file", `{"path": "notes/todo.txt"}`}, {"write_file", `{"path": "notes/new.txt", "content": "x"}`}, {"read_text_file", `{"path": ".env"}`}} {
			if result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])}); err != nil || result.IsError {
				t.Errorf("while observing, %s gave %v (%v)", call, result, err)
			}
		}
	}, func(client *mcp.ClientSession) {
		if list, err := client.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 2 {
			t.Errorf("the client is shown %v (%v), want the two permitted tools", list, err)
		}
		callMCP(t.Context(), client, "read_text_file", `{"path": "notes/todo.txt"}`).Want(t, "OK", "buy milk")
		callMCP(t.Context(), client, "write_file", `{"path": "notes/new.txt", "content": "y"}`).Want(t, "OK")
		callMCP(t.Context(), client, "read_text_file", `{"path": ".env"}`).Want(t, "POLICY_DENIED", "hold secrets")
	})
	n.follow("docs/guides/mcp-servers.md")
	if len(n.requests) > 0 {
		t.Error("the page never has the client make its calls")
	}
	n.run("dogwood audit query --format csv 'SELECT count(*) FROM audit'", "6\n")
	n.run("dogwood adopt .mcp.json --undo --yes && grep npx .mcp.json", "Restored 1 server. Restart the client. The workspace is as it was.\n")
	n.run("dogwood lint --live --strict", "")
}

func TestManualGatesAPullRequest(t *testing.T) {
	n := newNewcomer(t)
	n.follow("docs/guides/pull-requests.md")
	// The acceptance covers that edit and no other.
	n.replace("policies/invoices.cedar", "> 800", ">= 801")
	n.run("dogwood check --base main   # exit 1", "check failed: diff\n")
}

func TestManualGoesFromATraceToAFix(t *testing.T) {
	n := newNewcomer(t)
	testenv.Program(t, "curl")
	n.follow("docs/guides/incidents.md")
	n.run("dogwood replay t-42   # exit 1", "   now   confirm by split-credits, on 1.0.0\n")
}
