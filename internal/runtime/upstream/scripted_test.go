package upstream

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// TestMain lets the test binary stand in for an MCP server that misbehaves as no
// SDK would, and for a gateway.
func TestMain(m *testing.M) {
	switch mode, scriptedServer := os.LookupEnv("SCRIPTED_SERVER"); {
	case scriptedServer:
		runScripted(mode)
	case os.Getenv("SCRIPTED_GATEWAY") != "":
		reply, _ := New([]settings.Upstream{scripted("stubborn")}, Options{}).Call(context.Background(), invocation(writeTool("pid"), `{}`))
		fmt.Println(string(reply.Result))
		time.Sleep(time.Minute)
	default:
		_ = flag.Set("test.parallel", "8") // The tests mostly wait for health checks.
		m.Run()
	}
}

func scripted(mode string) settings.Upstream {
	self, _ := os.Executable()
	return settings.Upstream{Name: "up", MCP: &settings.MCPUpstream{Command: []string{self}, Env: map[string]string{"SCRIPTED_SERVER": mode, "GORACE": "atexit_sleep_ms=0"}}}
}

// received counts the calls of a tool, over every process that the rig has started.
func (r *rig) received(tool string) int {
	text, _ := os.ReadFile(filepath.Join(r.options.Dir, "calls"))
	return strings.Count(string(text), "<"+tool+">")
}

func isAlive(pid string) bool {
	number, _ := strconv.Atoi(strings.Trim(pid, "\"\n"))
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", number))
	if strings.Contains(string(status), "(zombie)") && strings.Contains(string(status), "Threads:\t1\n") {
		return false // Every thread has ended, and nobody has collected it.
	}
	process, err := os.FindProcess(number)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

type scriptedRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
		RequestID    json.RawMessage
	}
}

// answer puts the id last, as the TypeScript SDK does.
func (r scriptedRequest) answer(result string) {
	fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\r\n", result, r.ID)
}

func (r scriptedRequest) say(text any) {
	r.answer(fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, jsonvalue.Quote(fmt.Sprint(text))))
}

func runScripted(mode string) {
	fmt.Println("Server started")
	switch mode {
	case "crash":
		fmt.Fprintf(os.Stderr, "%s\x1b[31mError: the token %s has expired\n", strings.Repeat("noise\n", 1000), os.Getenv("TOKEN"))
		os.Exit(3)
	case "slow start":
		time.Sleep(300 * time.Millisecond)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Minute)
	}
	held := map[string]scriptedRequest{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r scriptedRequest
		_ = json.Unmarshal(lines.Bytes(), &r)
		switch r.Method {
		case "initialize":
			r.answer(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}`)
		case "ping":
			if note("ping"); mode != "ignores ping" {
				r.answer(`{}`)
			}
		case "tools/list":
			note("list")
			r.list(mode)
		case "notifications/cancelled":
			note("cancelled " + string(held[string(r.Params.RequestID)].Params.Arguments))
		case "tools/call":
			if mode != "stubborn" {
				note(r.Params.Name)
			}
			r.call(held)
		}
	}
}

func note(event string) {
	if os.Getenv("SCRIPTED_SERVER") != "ignores ping" && (event == "ping" || event == "list") {
		return
	}
	calls, _ := os.OpenFile("calls", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	defer calls.Close()
	fmt.Fprintf(calls, "<%s>", event)
}

func (r scriptedRequest) list(mode string) {
	switch {
	case mode == "same cursor":
		r.answer(`{"tools":[],"nextCursor":"again"}`)
	case mode == "endless":
		r.answer(fmt.Sprintf(`{"tools":[],"nextCursor":"%s"}`, r.ID))
	case r.Params.Cursor == "":
		r.answer(`{"tools":[{"name":"z","inputSchema":{"type":"object","maximum":9007199254740993,"default":1.10}}],"nextCursor":"2"}`)
	default:
		r.answer(`{"tools":[{"name":"a"}],"nextCursor":null}`)
	}
}

func (r scriptedRequest) call(held map[string]scriptedRequest) {
	switch r.Params.Name {
	case "result":
		r.answer(string(r.Params.Arguments))
	case "error":
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", r.ID, r.Params.Arguments)
	case "pid":
		r.say(os.Getpid())
	case "environment":
		r.say(os.Environ())
	case "chatty":
		fmt.Printf("got %s\n\n{\"id\":%s,\"level\":\"info\"}\n", r.Params.Arguments, r.ID)
		fmt.Println(`{"jsonrpc":"2.0","id":` + string(r.ID) + `,"method":"roots/list"}`)
		r.say("done")
	case "slow":
		time.Sleep(300 * time.Millisecond)
		r.say("done")
	case "hold":
		held[string(r.ID)] = r
	case "release":
		for _, waiting := range held {
			waiting.say("released")
		}
		r.say("done")
	case "die":
		fmt.Fprintf(os.Stderr, "crashed on %s\n", r.Params.Arguments)
		os.Exit(1)
	case "last words":
		r.say("bye")
		os.Exit(0)
	case "cut":
		r.answer(`{"content":[{"type":"text","text":"\ud83d\ude00 and \ud83d"}]}`)
	case "nonsense":
		r.answer(`{"structuredContent":{"x":NaN}}`)
	case "twice":
		r.answer(`{"structuredContent":{"x":1,"x":2}}`)
	case "large":
		r.say(strings.Repeat("x", trace.MaxLine+200_000))
	case "flood":
		flood(os.Stdout)
	case "deaf":
		r.say("done")
		time.Sleep(time.Minute)
	}
}
