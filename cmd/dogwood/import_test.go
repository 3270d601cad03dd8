package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// convertIn runs dogwood in a folder, and returns its standard output.
func convertIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("dogwood", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("dogwood %q: %v\n%s%s", args, err, out, stderr.String())
	}
	return string(out)
}

func loadImported(t *testing.T, dir string) *workspace.Workspace {
	t.Helper()
	ws, problems := workspace.Load(dir, nil)
	if problems.HasErrors() || len(ws.Tools) == 0 {
		t.Fatalf("%s has %d tools: %v", dir, len(ws.Tools), problems)
	}
	return ws.Written()
}

func TestImportFromAnHTTPServerThatPages(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, &mcp.ServerOptions{PageSize: 2})
	add := func(n int) {
		server.AddTool(&mcp.Tool{Name: fmt.Sprint("tool_", n), InputSchema: map[string]any{"type": "object"}},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{}, nil
			})
	}
	for n := range 5 {
		add(n)
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer listener.Close()

	dir := t.TempDir()
	convertIn(t, dir, "import", "tools", listener.URL, "--upstream", "shop")
	ws := loadImported(t, dir)
	if len(ws.Tools) != 5 || ws.Tools[4].Upstream.Name != "shop" || ws.Settings.Upstreams[0].MCP.URL != listener.URL {
		t.Fatalf("got %v and %+v", ws.Names(), ws.Settings.Upstreams)
	}

	add(5)
	server.RemoveTools("tool_0")
	out := convertIn(t, dir, "import", "tools", "--upstream", "shop", "--update")
	if !strings.Contains(out, "added       tool_5") || !strings.Contains(out, "removed     tool_0") || len(loadImported(t, dir).Settings.Upstreams) != 1 {
		t.Errorf("got\n%s", out)
	}
}

// stdioServer greets on standard output, as careless servers do.
const stdioServer = `
echo 'Server started'
while read -r line; do
  id=$(printf '%s' "$line" | sed -En 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  case $line in
  *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
  *'"tools/list"'*) answer='"result":{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}' ;;
  *) answer='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
`

func TestImportFromACommandLeavesAnUpstreamThatRunsFromTheWorkspace(t *testing.T) {
	testenv.Program(t, "sh")
	here := t.TempDir()
	dir := filepath.Join(here, "workspace")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(here, "server.sh"), []byte(stdioServer), 0o600); err != nil {
		t.Fatal(err)
	}
	convertIn(t, here, "-C", "workspace", "import", "tools", "--upstream", "files", "--prefix", "fs_", "--", "sh", "server.sh")
	if tool := loadImported(t, dir).Tools[0]; tool.Name != "fs_read" || tool.Upstream.Name != "files" || tool.Upstream.Tool != "read" {
		t.Errorf("got %s at %+v", tool.Name, tool.Upstream)
	}
	if out := convertIn(t, dir, "import", "tools", "--upstream", "files", "--prefix", "fs_"); out != "1 tool: 1 unchanged.\n" {
		t.Errorf("got %s", out)
	}
}

const cedarValidate = `
import json, sys
import cedarpy

for case in json.load(sys.stdin):
    for error in cedarpy.validate_policies(case["policies"], case["schema"]).errors:
        print(case["tool"], str(error).replace("\n", " "))
`

func TestCedarAcceptsEachToolsSchemaWithItsPolicies(t *testing.T) {
	python := testenv.Program(t, "python3")
	if exec.Command(python, "-c", "import cedarpy").Run() != nil {
		testenv.Missing(t, "needs the Python package cedarpy")
	}
	airline := t.TempDir()
	if err := os.CopyFS(airline, os.DirFS(testenv.Shared(t, "airline"))); err != nil {
		t.Fatal(err)
	}
	convertIn(t, airline, "import", "tools", testenv.Shared(t, "data/traces/tau-bench/airline/tools.json"))

	var cases []map[string]string
	for _, dir := range []string{filepath.Join(testenv.Root(t), "examples"), airline} {
		ws, validated := loadImported(t, dir), ""
		for _, tool := range ws.Tools {
			var exported map[string]string
			if err := json.Unmarshal([]byte(convertIn(t, dir, "export", "cedar-schema", tool.ID(), "--format", "json")), &exported); err != nil {
				t.Fatal(err)
			}
			cases, validated = append(cases, exported), validated+exported["policies"]
		}
		for _, policy := range ws.Policies.Policies {
			if !strings.Contains(validated, policy.Text()) {
				t.Errorf("%s was exported with no tool", policy.ID)
			}
		}
	}
	// The validator must object to this one, or it proves nothing.
	cases = append(cases, map[string]string{"tool": "control", "schema": cases[0]["schema"],
		"policies": "permit (principal, action, resource) when { context.misspelt == 1 };"})
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	validate := exec.Command(python, "-c", cedarValidate)
	validate.Stdin = bytes.NewReader(input)
	out, err := validate.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "control ") || !strings.Contains(string(out), "misspelt") {
		t.Errorf("%v\n%s", err, out)
	}
}
