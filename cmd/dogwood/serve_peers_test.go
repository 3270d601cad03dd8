package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

const permitAll = "permit (principal, action, resource);\n"

// peerReport is what testdata/serve/client.* print.
type peerReport struct {
	Revision  string
	Questions []string
	Tools     []struct {
		Name         string
		OutputSchema json.RawMessage
	}
	Results []json.RawMessage
}

// peerCall is a call for those clients, and texts that its result holds.
type peerCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	holds     []string
}

func callThat(name, arguments string, holds ...string) peerCall {
	return peerCall{name, json.RawMessage(arguments), holds}
}

// pythonWithMCP returns a Python that has the official SDK.
func pythonWithMCP(t *testing.T) string {
	t.Helper()
	python := testenv.Program(t, "python3")
	if exec.Command(python, "-c", "import importlib.metadata as m; assert m.version('mcp') >= '2'").Run() != nil {
		testenv.Missing(t, "needs the Python package mcp")
	}
	return python
}

// runPeer drives a gateway, by URL or as a command, with an official client.
func runPeer(t *testing.T, language, mode string, target []string, calls ...peerCall) peerReport {
	t.Helper()
	program, script := "node", "testdata/serve/client.mjs"
	if language == "python" {
		program, script = pythonWithMCP(t), "testdata/serve/client.py"
	} else if _, err := os.Stat(filepath.Join(os.Getenv("DOGWOOD_NODE_MODULES"), "@modelcontextprotocol/client")); err != nil {
		testenv.Missing(t, "needs @modelcontextprotocol/client under DOGWOOD_NODE_MODULES")
	}
	list, _ := json.Marshal(calls)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), append([]string{script, mode, string(list)}, target...)...)
	var log lockedBuffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	var report peerReport
	if err != nil || json.Unmarshal(out, &report) != nil || len(report.Results) != len(calls) {
		t.Fatalf("got %v, %s\n%s", err, out, log.String())
	}
	for i, call := range calls {
		var result any
		_ = json.Unmarshal(report.Results[i], &result)
		text, _ := json.Marshal(result) // compact, with sorted keys
		for _, want := range call.holds {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s %s: got %.800s, want it to hold %s", call.Name, call.Arguments, text, want)
			}
		}
	}
	return report
}

func TestServeToTheOfficialClients(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ language, mode, transport, revision string }{
		{"typescript", "legacy", "http", sessionRevision}, {"typescript", "auto", "http", statelessRevision},
		{"typescript", "legacy", "stdio", sessionRevision}, {"python", "legacy", "http", sessionRevision},
		{"python", "auto", "http", statelessRevision}, {"python", "auto", "stdio", statelessRevision},
	} {
		t.Run(c.language+"/"+c.transport+"/"+c.revision, func(t *testing.T) {
			shop := openShop(t, "")
			target := gatewayCommand(shop.Dir, "--stdio", "--user", "u1").Args
			if c.transport == "http" {
				target = []string{startGateway(t, shop.Dir).URL + "/mcp"}
			}
			report := runPeer(t, c.language, c.mode, target,
				// The contract's own output_schema admits none of the three changes.
				callThat("lookup", `{"id_card":"X-1","pin":1234,"rows":[1,2,3,4,5]}`, `"structuredContent":{"id_card":"***","pin":"***","rows":[1,2,3]}`, "2 of 5 rows"),
				callThat("picky", `{"a":2}`, `"isError":true`, "POLICY_DENIED"),
				callThat("lokup", `{}`, `{"error":`, "lookup"),
				callThat("payout", `{"amount":42}`, `"structuredContent":{"amount":42}`))
			if report.Revision != c.revision || len(report.Tools) != 8 || !strings.Contains(fmt.Sprintf("%s", report.Tools), `"rows"`) {
				t.Errorf("got revision %s and tools %s", report.Revision, report.Tools)
			}
			if len(report.Questions) != 1 || !strings.Contains(report.Questions[0], `"amount": 42`) {
				t.Errorf("the user was asked %q", report.Questions)
			}
			shop.WantCalls(t, "payout", 1)
		})
	}
}

// importFrom writes the contracts of an MCP server's tools.
func importFrom(t *testing.T, dir, upstream string, source ...string) {
	t.Helper()
	cmd := exec.Command("dogwood", append([]string{"-C", dir, "import", "tools", "--upstream", upstream}, source...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("import: %v\n%s", err, out)
	}
}

func TestServeInFrontOfTheReferenceServers(t *testing.T) {
	t.Parallel()
	files, everything := testenv.Program(t, "mcp-server-filesystem"), testenv.Program(t, "mcp-server-everything")
	docs := writeWorkspace(t, t.TempDir(), "public/a.txt", "Pay with 4111 1111 1111 1111.", "private/b.txt", "hidden")
	dir := writeWorkspace(t, t.TempDir(),
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: files, mcp: {command: [%q, %q]}}, {name: everything, mcp: {command: [%q, stdio]}}]", files, docs, everything),
		"policies/all.cedar", permitAll+`forbid (principal, action, resource == Tool::"read_text_file") when { context.path like "*/private/*" };`)
	importFrom(t, dir, "files", "--", files, docs)
	importFrom(t, dir, "everything", "--", everything, "stdio")
	g := startGateway(t, writeWorkspace(t, dir, "contracts/rules.yaml",
		"match: {upstream: files, has_args: [path]}\npaths: [path]\n---\nmatch: {tools: [get-structured-content]}\nsensitive_fields: [humidity]\n"))
	at := func(path string) string { return fmt.Sprintf(`{"path":%q`, docs+"/"+path) }
	runPeer(t, "typescript", "auto", []string{g.URL + "/mcp"},
		callThat("read_text_file", at("public/a.txt")+"}", `"text":"Pay with ***."`, `"structuredContent":{"content":"Pay with ***."}`),
		callThat("read_text_file", at("public/../private/b.txt")+"}", "POLICY_DENIED"),
		callThat("read_text_file", at("public/none.txt")+"}", "TOOL_ERROR", "ENOENT"),
		callThat("write_file", at("public/c.txt")+`,"content":"new"}`, `"dogwood/code":"OK"`),
		callThat("get-sum", `{"a":2,"b":3}`, "is 5"),
		callThat("get-tiny-image", `{}`, `"type":"image"`, "iVBOR"),
		callThat("get-resource-links", `{"count":2}`, `"type":"resource_link"`),
		callThat("get-structured-content", `{"location":"Chicago"}`, `"humidity":"***"`, `\"humidity\":\"***\"`))
	if text, err := os.ReadFile(filepath.Join(docs, "public/c.txt")); string(text) != "new" {
		t.Errorf("the approved write left %q, %v", text, err)
	}
	if environment := g.Invoke("get-env", `{}`).Want(t, 200, "OK", "PATH"); strings.Contains(environment.Body, "DOGWOOD_APPROVER_TOKEN") {
		t.Error("a tool was handed the approver's token")
	}
}

func TestServeInFrontOfAGRPCServer(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, services := grpc.NewServer(), health.NewServer()
	services.SetServingStatus("billing", grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(server, services)
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	g := startGateway(t, writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll,
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: rpc, grpc: {target: %q, plaintext: true}}]", listener.Addr()),
		"contracts/status.yaml", `{name: status, version: 1, description: Asks., permission: read, retries: 0,
  upstream: {name: rpc, method: grpc.health.v1.Health/Check}, input_schema: {type: object, properties: {service: {type: string}}}}`))
	g.Invoke("status", `{"service":"billing"}`).Want(t, 200, "OK", `{"status":"SERVING"}`)
	g.Invoke("status", `{"service":"nothing"}`).Want(t, 502, "TOOL_ERROR", "unknown service")
	server.Stop()
	eventually(t, "the dead server's tool to be unavailable", func() bool { return g.Invoke("status", `{}`).Code == "UNAVAILABLE" })
	g.Send("GET", "/readyz", "").Want(t, 200, "")
}
