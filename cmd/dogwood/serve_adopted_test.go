package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// request is a line of compare.mjs's script. It is sent again until its answer holds a text, if one is given.
func request(label, method, params string, until ...string) string {
	return fmt.Sprintf("[%q,%q,%s,%q]", label, method, params, strings.Join(until, ""))
}

func callRequest(name, arguments string, until ...string) string {
	return request(name, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments), until...)
}

var (
	clockTime = regexp.MustCompile(`\d+:\d\d:\d\d(.[AP]M)?`)
	ourMeta   = regexp.MustCompile(`"dogwood/\w+":("[^"]*"|\w+),?`)
)

// whatAClientSees runs requests against a command that starts in the folder root.
func whatAClientSees(t *testing.T, mode, root string, requests, command []string) map[string]string {
	script, _ := filepath.Abs("testdata/serve/compare.mjs")
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script, mode, root, "[" + strings.Join(requests, ",") + "]"}, command...)...)
	var log lockedBuffer
	cmd.Dir, cmd.Stderr, cmd.Env = root, &log, append(os.Environ(), "GORACE=atexit_sleep_ms=0", "SERVERS_OWN=given by the client")
	out, err := cmd.Output()
	var report map[string]any
	if err != nil || json.Unmarshal(out, &report) != nil {
		t.Errorf("%s: got %v, %s\n%s", command, err, out, log.String())
	}
	seen := map[string]string{}
	for label, value := range report {
		text, _ := json.Marshal(value) // with sorted keys
		plain := strings.NewReplacer(`"_meta":{},`, "", ",}", "}").Replace(ourMeta.ReplaceAllString(string(text), ""))
		seen[label] = clockTime.ReplaceAllString(plain, "TIME")
	}
	return seen
}

func TestAnAdoptedServerIsEnforcedUnderItsOwnNames(t *testing.T) {
	t.Parallel()
	const tool = "{name: %s, version: 1, description: Runs., permission: read, upstream: {name: %s, tool: %s}, timeout: 1m, input_schema: {type: object, additionalProperties: true}}\n---\n"
	project, started := t.TempDir(), filepath.Join(t.TempDir(), "started")
	dir := writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll,
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: one, mcp: {command: [%q, stdio]}}, {name: two, mcp: {command: [touch, %q]}}]", testenv.Program(t, "mcp-server-everything"), started),
		"contracts/all.yaml", fmt.Sprintf(strings.Repeat(tool, 5), "one_echo", "one", "echo", "two_echo", "two", "echo", "get-sum", "two", "get-sum",
			"get-env", "one", "get-env", "research", "one", "simulate-research-query"))
	seen := whatAClientSees(t, "legacy", project, []string{
		request("tools", "tools/list", `{}`, "taskSupport\":\"required"), callRequest("echo", `{"message":"`+cardText+`"}`), callRequest("get-env", `{}`),
		callRequest("get-sum", `{"a":1,"b":2}`), callRequest("one_echo", `{}`), callRequest("two_echo", `{}`),
		request("task", "tools/call", `{"name":"simulate-research-query","arguments":{"topic":"`+cardText+`","ambiguous":true},"task":{}}`),
	}, gatewayCommand(dir, "--stdio", "--upstream", "one").Args)
	holds(t, seen["echo"], nil, "Echo: Pay with ***")
	holds(t, seen["task"], nil, "working", "Research Report: Pay with ***", "completed")
	holds(t, seen["questions"], nil, "Pay with ***")
	holds(t, seen["get-env"], nil, "given by the client")
	for _, other := range []string{"get-sum", "one_echo", "two_echo"} {
		holds(t, seen[other], nil, "-32602")
	}
	if names := regexp.MustCompile(`"name":"[^"]*"`).FindAllString(seen["tools"], -1); fmt.Sprint(names) != `["name":"get-env" "name":"echo" "name":"simulate-research-query"]` {
		t.Errorf("the client is shown %s", names)
	}
	if _, err := os.Stat(started); err == nil {
		t.Error("another upstream was started")
	}
	if out, _ := gatewayCommand(dir, "--stdio", "--upstream", "three").CombinedOutput(); !strings.Contains(string(out), "no upstream of that name") {
		t.Errorf("got %s", out)
	}
}

func TestALinkIsFollowedFromAnAdoptedServersFolder(t *testing.T) {
	t.Parallel()
	project := writeWorkspace(t, t.TempDir(), ".env", "hidden", "a.txt", "shown")
	if err := os.Symlink(".env", filepath.Join(project, "notes.txt")); err != nil {
		t.Fatal(err)
	}
	dir := writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll+`forbid (principal, action, resource) when { context has part.name && context.part.name == ".env" };`,
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: files, mcp: {command: [%q, .]}}]", testenv.Program(t, "mcp-server-filesystem")),
		"contracts/a.yaml", "{name: read_file, version: 1, description: Reads., permission: read, upstream: files, paths: [path], input_schema: {type: object, properties: {path: {type: string}}}}")
	seen := whatAClientSees(t, "legacy", project, []string{
		callRequest("read_file", `{"path":"a.txt"}`), request("link", "tools/call", `{"name":"read_file","arguments":{"path":"notes.txt"}}`),
	}, gatewayCommand(dir, "--stdio", "--upstream", "files").Args)
	holds(t, seen["read_file"], nil, "shown")
	holds(t, seen["link"], nil, "is a link")
}
