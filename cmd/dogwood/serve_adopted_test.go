package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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

func TestAClientSeesTheSameThroughAnAdoptedServer(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node")
	project := writeWorkspace(t, t.TempDir(), "a.txt", "one\ntwo\n", "src/b.go", "package b\n", "dot.png", "\x89PNG")
	for _, words := range []string{"init -q -b main", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		if out, err := exec.Command(testenv.Program(t, "git"), append([]string{"-C", project}, strings.Fields(words)...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	writeWorkspace(t, project, "a.txt", "one\nthree\n")
	const document = `{"uri":"demo://resource/static/document/features.md"}`
	lists := []string{request("tools", "tools/list", `{}`), request("resources", "resources/list", `{}`),
		request("templates", "resources/templates/list", `{}`), request("prompts", "prompts/list", `{}`)}
	servers := map[string]struct {
		command, requests []string
		holds             map[string]string // so that two equal failures do not pass
	}{
		"files": {[]string{testenv.Program(t, "mcp-server-filesystem"), t.TempDir()}, []string{
			callRequest("list_allowed_directories", `{}`, project), callRequest("read_text_file", `{"path":"a.txt"}`), callRequest("read_file", `{"path":"none"}`),
			callRequest("read_media_file", `{"path":"dot.png"}`), callRequest("read_multiple_files", `{"paths":["a.txt","src/b.go"]}`),
			callRequest("edit_file", `{"path":"a.txt","edits":[{"oldText":"one","newText":"1"}],"dryRun":true}`), callRequest("list_directory", `{"path":"src"}`),
			callRequest("directory_tree", `{"path":"src"}`), callRequest("search_files", `{"path":"src","pattern":"*.go"}`), callRequest("create_directory", `{"path":"src"}`),
		}, map[string]string{"list_allowed_directories": project, "read_text_file": "three", "read_media_file": `"image"`}},
		"git": {[]string{testenv.Program(t, "mcp-server-git"), "--repository", "."}, []string{
			callRequest("git_status", `{"repo_path":"."}`), callRequest("git_diff_unstaged", `{"repo_path":"."}`), callRequest("git_log", `{"repo_path":"."}`),
			callRequest("git_show", `{"repo_path":".","revision":"HEAD"}`), callRequest("git_branch", `{"repo_path":".","branch_type":"local"}`),
			callRequest("git_checkout", `{"repo_path":".","branch_name":"none"}`),
		}, map[string]string{"git_diff_unstaged": "+three", "git_checkout": `"isError":true`}},
		"everything": {[]string{testenv.Program(t, "mcp-server-everything"), "stdio"}, []string{
			request("level", "logging/setLevel", `{"level":"debug"}`), callRequest("echo", `{"message":"ü 😀"}`), callRequest("get-sum", `{"a":2,"b":3}`),
			callRequest("get-tiny-image", `{}`), callRequest("get-annotated-message", `{"messageType":"error","includeImage":true}`),
			callRequest("get-resource-links", `{"count":2}`), callRequest("get-resource-reference", `{}`), callRequest("get-structured-content", `{"location":"Chicago"}`),
			callRequest("get-roots-list", `{}`, project), callRequest("trigger-elicitation-request", `{}`),
			request("slow", "tools/call", `{"name":"trigger-long-running-operation","arguments":{"duration":0.1,"steps":2},"_meta":{"progressToken":7}}`),
			request("task", "tools/call", `{"name":"simulate-research-query","arguments":{"topic":"bees"},"task":{}}`),
			request("document", "resources/read", document), request("made", "resources/read", `{"uri":"demo://resource/dynamic/text/3"}`),
			request("absent", "resources/read", `{"uri":"demo://none"}`), request("subscribe", "resources/subscribe", document),
			callRequest("toggle-subscriber-updates", `{}`), request("wait", "ping", `{}`, "features.md"),
			request("stop", "tools/call", `{"name":"toggle-subscriber-updates","arguments":{}}`), request("unsubscribe", "resources/unsubscribe", document),
			request("prompt", "prompts/get", `{"name":"args-prompt","arguments":{"city":"Oslo"}}`),
			request("embedding", "prompts/get", `{"name":"resource-prompt","arguments":{"resourceType":"Text","resourceId":"1"}}`),
			request("complete", "completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`),
		}, map[string]string{
			"greeting": "Everything Server", "trigger-elicitation-request": "Ada", "progress": `"progressToken":7`, "logs": "Roots updated", "task": "Research Report",
			"document": "Features", "updated": "features.md", "prompt": "Oslo", "complete": "Engineering", "get-roots-list": project,
		}},
	}
	settings := "mode: observe\nupstreams:\n"
	for name, server := range servers {
		command, _ := json.Marshal(server.command)
		settings += fmt.Sprintf("  - {name: %s, mcp: {command: %s}}\n", name, command)
	}
	dir := writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll, "dogwood.yaml", settings,
		"contracts/echo.yaml", "{name: everything_echo, version: 1, description: Echoes., permission: read, upstream: {name: everything, tool: echo}, input_schema: {type: object}}")
	for name, server := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var direct map[string]string
			var both sync.WaitGroup
			requests := slices.Concat(server.requests, lists)
			both.Go(func() { direct = whatAClientSees(t, "auto", project, requests, server.command) })
			adopted := whatAClientSees(t, "auto", project, requests, gatewayCommand(dir, "--stdio", "--upstream", name).Args)
			both.Wait()
			for _, label := range slices.Sorted(maps.Keys(direct)) {
				if adopted[label] != direct[label] || !strings.Contains(direct[label], server.holds[label]) {
					t.Errorf("%s, which is to hold %q:\ndirect  %.1500s\nadopted %.1500s", label, server.holds[label], direct[label], adopted[label])
				}
			}
		})
	}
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
