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
//	text          make the next of the requests, to the servers in that file
type newcomer struct {
	*testing.T
	dir       string
	env       []string
	functions string // the shell functions that the page has defined
	address   string // where the page's gateway listens
	requests  []func()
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
			n.requests[0]()
			n.requests = n.requests[1:]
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

// useServer starts one server of .mcp.json as a client would, and stops it after use.
func (n *newcomer) useServer(name string, use func(*mcp.ClientSession)) {
	settings, _ := os.ReadFile(filepath.Join(n.dir, ".mcp.json")) // Without it, no server is named.
	var client struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal(settings, &client); err != nil {
		n.Fatalf("%s: %v", settings, err)
	}
	server := client.MCPServers[name]
	cmd := exec.Command(server.Command, server.Args...)
	cmd.Dir, cmd.Env = n.dir, n.env
	session, err := newMCPClient(nil).Connect(n.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		n.Fatalf("%s: %v", name, err)
	}
	defer func() { _ = session.Close() }() // The gateway then seals its log.
	use(session)
}
