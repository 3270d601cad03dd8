package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// offlineRunner stands in for npx -y and uvx, with the real servers that .ci/setup.d installed.
const offlineRunner = `#!/bin/sh
[ "$1" = -y ] && shift
package=${1##*/}
shift
case $package in
server-filesystem@*) exec node "$(dirname "$0")/modules/server-filesystem-${package#*@}/dist/index.js" "$@" ;;
server-everything@*) exec mcp-server-everything "$@" ;;
mcp-server-git@*) exec mcp-server-git "$@" ;;
esac
exit 1
`

func (n *newcomer) useInstalledServers() {
	modules := os.Getenv("DOGWOOD_NODE_MODULES")
	if servers, _ := filepath.Glob(filepath.Join(modules, "server-filesystem-*")); len(servers) < 2 {
		testenv.Missing(n.T, "needs the two releases of server-filesystem in .ci/setup.d/release.sh, under $DOGWOOD_NODE_MODULES")
	}
	testenv.Program(n.T, "mcp-server-everything")
	testenv.Program(n.T, "mcp-server-git")
	bin := n.TempDir()
	if err := os.Symlink(modules, filepath.Join(bin, "modules")); err != nil {
		n.Fatal(err)
	}
	for _, name := range []string{"npx", "uvx"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(offlineRunner), 0o755); err != nil {
			n.Fatal(err)
		}
	}
	n.env = append(n.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestManualAdoptsThreeMCPServers(t *testing.T) {
	n := newNewcomer(t)
	n.useInstalledServers()
	writeWorkspace(t, n.dir, "files/.env", "KEY=1")
	wantTools := func(client *mcp.ClientSession, want int) {
		if list, err := client.ListTools(t.Context(), nil); err != nil || len(list.Tools) != want {
			t.Errorf("the client is shown %v (%v), want %d tools", list, err, want)
		}
	}
	wantRuns := func(client *mcp.ClientSession, tool, arguments string) {
		if result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}); err != nil || result.IsError {
			t.Errorf("while observing, %s %s gave %v (%v)", tool, arguments, result, err)
		}
	}
	observe := func() {
		n.useServer("files", func(client *mcp.ClientSession) {
			wantTools(client, 14)
			wantRuns(client, "write_file", `{"path": "notes/todo.txt", "content": "buy milk"}`)
			wantRuns(client, "read_text_file", `{"path": "notes/todo.txt"}`)
			wantRuns(client, "read_text_file", `{"path": ".env"}`)
		})
		n.useServer("git", func(client *mcp.ClientSession) { wantRuns(client, "git_status", `{"repo_path": "."}`) })
		n.useServer("demo", func(client *mcp.ClientSession) { wantRuns(client, "get-sum", `{"a": 2, "b": 3}`) })
	}
	enforce := func() {
		n.useServer("files", func(client *mcp.ClientSession) {
			wantTools(client, 2)
			callMCP(t.Context(), client, "read_text_file", `{"path": "notes/todo.txt"}`).Want(t, "OK", "buy milk")
			callMCP(t.Context(), client, "write_file", `{"path": "notes/new.txt", "content": "y"}`).Want(t, "OK")
			callMCP(t.Context(), client, "read_text_file", `{"path": ".env"}`).Want(t, "POLICY_DENIED", "hold secrets")
		})
		n.run("dogwood export mcp --agent assistant | grep -c '\"inputSchema\"'", "4\n")
	}
	n.requests = []func(){observe, enforce}
	n.follow("docs/guides/mcp-servers.md")
	if len(n.requests) > 0 {
		t.Error("the page never has the client make its calls")
	}
	n.run("dogwood audit query --format csv 'SELECT count(*) FROM audit'", "8\n")
	n.run("dogwood adopt .mcp.json --undo --yes && grep uvx .mcp.json", "Restored 3 servers. Restart the client. The workspace is as it was.\n")
}

func TestManualExplainsTheIdeasOnTheSampleWorkspace(t *testing.T) {
	newNewcomer(t).follow("docs/guides/ideas.md")
}

func TestManualGatesAPullRequest(t *testing.T) {
	n := newNewcomer(t)
	testenv.Program(t, "curl")
	n.follow("docs/guides/pull-requests.md")
	// The acceptance covers that edit and no other.
	n.replace("policies/refunds.cedar", "> 300", ">= 301")
	n.run("dogwood check --base main   # exit 1", "check failed: diff\n")
}

func TestManualGoesFromATraceToAFix(t *testing.T) {
	n := newNewcomer(t)
	testenv.Program(t, "curl")
	n.follow("docs/guides/incidents.md")
	n.run("dogwood replay t-42   # exit 1", "   now   deny by invoice-paid (RULE_VIOLATION), on 1.0.0\n")
}

func TestManualProvesAndBreaksACap(t *testing.T) {
	n := newNewcomer(t)
	testenv.Program(t, "z3")
	n.follow("docs/guides/proofs.md")
}
