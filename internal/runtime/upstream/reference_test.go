package upstream

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestTheReferenceFilesystemServer(t *testing.T) {
	t.Parallel()
	r := startRig(t, settings.Upstream{MCP: &settings.MCPUpstream{Command: []string{testenv.Program(t, "mcp-server-filesystem"), "."}}})
	path := filepath.Join(r.options.Dir, "note.txt")
	r.succeeds(writeTool("write_file"), fmt.Sprintf(`{"path":%q,"content":"你好"}`, path))
	reply, err := r.try(writeTool("read_text_file"), fmt.Sprintf(`{"path":%q}`, path))
	noError(t, err)
	equal(t, string(reply.Result), `{"content":"你好"}`)
	equal(t, string(reply.Content), `[{"type":"text","text":"你好"}]`)
	r.fails(writeTool("read_text_file"), fmt.Sprintf(`{"path":%q}`, filepath.Join(t.TempDir(), "outside")), runtime.Errored, "Access denied")
}

func callsEverything(t *testing.T, r *rig) {
	equal(t, r.succeeds(writeTool("get-sum"), `{"a":2,"b":3}`), `"The sum of 2 and 3 is 5."`)
	equal(t, strings.Contains(r.succeeds(writeTool("get-structured-content"), `{"location":"Chicago"}`), `"temperature":`), true)
	reply, err := r.try(writeTool("get-tiny-image"), `{}`)
	noError(t, err)
	equal(t, strings.Contains(string(reply.Content), `"type":"image"`), true)
	r.fails(writeTool("get-sum"), `{"a":"x"}`, runtime.Errored, "nvalid")

	var extended atomic.Int64
	long := invocation(writeTool("trigger-long-running-operation"), `{"duration":0.02,"steps":2}`)
	long.Tool.MaxTimeout, long.Extend = time.Minute, func() { extended.Add(1) }
	_, err = r.Call(t.Context(), long)
	noError(t, err)
	equal(t, extended.Load(), 2)
}

func TestTheReferenceEverythingServerOnStandardInput(t *testing.T) {
	t.Parallel()
	callsEverything(t, startRig(t, settings.Upstream{MCP: &settings.MCPUpstream{Command: []string{testenv.Program(t, "mcp-server-everything"), "stdio"}}}))
}

// onLoopback is loaded into Node first: the server has no setting for its address.
const onLoopback = `const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, ready) { return listen.call(this, Number(port), "127.0.0.1", ready); };`

func TestTheReferenceEverythingServerOverHTTPAcrossARestart(t *testing.T) {
	t.Parallel()
	program, preload := testenv.Program(t, "mcp-server-everything"), filepath.Join(t.TempDir(), "loopback.cjs")
	noError(t, os.WriteFile(preload, []byte(onLoopback), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	noError(t, free.Close())
	start := func() (stop func()) {
		command := exec.CommandContext(t.Context(), program, "streamableHttp")
		command.Env = []string{"PATH=" + os.Getenv("PATH"), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port), fmt.Sprintf("NODE_OPTIONS=--require %q", preload)}
		stderr, err := command.StderrPipe()
		noError(t, err)
		noError(t, command.Start())
		for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), "listening"); {
			if !lines.Scan() {
				t.Fatal("the server did not start")
			}
		}
		return func() { _, _ = command.Process.Kill(), command.Wait() }
	}
	stop := start()
	settings := settings.Upstream{MCP: &settings.MCPUpstream{URL: "http://" + free.Addr().String() + "/mcp"}}
	r := startRig(t, settings)
	callsEverything(t, r)
	tools, err := ListTools(t.Context(), "", settings)
	noError(t, err)
	var first struct{ Name string }
	noError(t, json.Unmarshal(tools[0], &first))
	equal(t, first.Name, "echo")

	stop()
	defer start()()
	eventually(t, "it is back", func() bool { return r.Available(writeTool("echo")) == nil })
	equal(t, r.succeeds(writeTool("echo"), `{"message":"again"}`), `"Echo: again"`)
}
