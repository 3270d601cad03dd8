package main

// This file starts gateway processes and talks to them, for any test or benchmark here.

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// approverToken is the local approver's token in every process that gatewayCommand makes.
const approverToken = "approver-token-of-the-tests"

// gatewayProcess is a running dogwood serve.
type gatewayProcess struct {
	URL, Dir string
	Cmd      *exec.Cmd

	tb     testing.TB
	log    lockedBuffer
	exited chan struct{}
}

// gatewayCommand makes the command for dogwood serve in a workspace.
func gatewayCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("dogwood", append([]string{"-C", dir, "serve"}, args...)...)
	cmd.Env = append(os.Environ(), "DOGWOOD_APPROVER_TOKEN="+approverToken, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// startGateway starts a gateway on a free port, and stops it when the test ends.
func startGateway(tb testing.TB, dir string, args ...string) *gatewayProcess {
	tb.Helper()
	return startGatewayWith(tb, dir, nil, args...)
}

// startGatewayWith is startGateway with more variables, each NAME=value.
func startGatewayWith(tb testing.TB, dir string, env []string, args ...string) *gatewayProcess {
	tb.Helper()
	cmd := gatewayCommand(dir, append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(cmd.Env, env...)
	g := &gatewayProcess{Dir: dir, Cmd: cmd, tb: tb, exited: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = &g.log, time.Second
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Stop looks at the exit code.
		close(g.exited)
	}()
	tb.Cleanup(func() {
		g.Stop()
		if tb.Failed() {
			tb.Logf("the gateway's log:\n%s", g.Log())
		}
	})
	g.URL = g.AwaitLog(`listening.*?(https?://[\d.:]+)`)[1]
	return g
}

// Log returns what the gateway has logged so far.
func (g *gatewayProcess) Log() string { return g.log.String() }

// AwaitLog waits for the log to match a pattern, and returns the match and its groups.
func (g *gatewayProcess) AwaitLog(pattern string) (match []string) {
	g.tb.Helper()
	wanted := regexp.MustCompile(pattern)
	eventually(g.tb, "the log to match "+pattern, func() bool {
		ended := g.ended()
		match = wanted.FindStringSubmatch(g.Log())
		if match == nil && ended {
			g.tb.Fatalf("the gateway ended with %v", g.Cmd.ProcessState)
		}
		return match != nil
	})
	return match
}

func (g *gatewayProcess) ended() bool {
	select {
	case <-g.exited:
		return true
	default:
		return false
	}
}

// Stop asks the gateway to shut down, and checks that it does so cleanly.
func (g *gatewayProcess) Stop() {
	g.tb.Helper()
	if !g.ended() {
		_ = g.Cmd.Process.Signal(syscall.SIGTERM)
		g.AwaitExit()
	}
}

// AwaitExit checks that the gateway ends with exit code 0.
func (g *gatewayProcess) AwaitExit() {
	g.tb.Helper()
	select {
	case <-g.exited:
	case <-time.After(20 * time.Second):
		g.Kill()
	}
	if !g.Cmd.ProcessState.Success() {
		g.tb.Errorf("the gateway ended with %v", g.Cmd.ProcessState)
	}
}

// Kill is kill -9.
func (g *gatewayProcess) Kill() {
	_ = g.Cmd.Process.Kill()
	<-g.exited
}

// gatewayAnswer is an HTTP answer. Status is 0 if none came.
type gatewayAnswer struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	OK, Run, Truncated, Retryable bool
	Code, Message                 string
	Result, Content, Parameters   json.RawMessage
	TraceID                       string `json:"trace_id"`
	CallID                        string `json:"call_id"`
	ApprovalID                    string `json:"approval_id"`
}

// Send makes a request as user u1 of the agent support. Headers are names and values in turn.
func (g *gatewayProcess) Send(method, path, body string, headers ...string) gatewayAnswer {
	request, err := http.NewRequestWithContext(context.Background(), method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return gatewayAnswer{Body: err.Error()}
	}
	headers = append([]string{"Content-Type", "application/json", "X-Dogwood-Agent", "support", "X-Dogwood-User", "u1"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return gatewayAnswer{Body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	answer := gatewayAnswer{Status: response.StatusCode, Header: response.Header, Body: string(text)}
	_ = json.Unmarshal(text, &answer) // Not every route answers in this shape.
	return answer
}

// Invoke calls a tool through /v1/invoke.
func (g *gatewayProcess) Invoke(tool, arguments string, headers ...string) gatewayAnswer {
	return g.Send("POST", "/v1/invoke", `{"tool_name":"`+tool+`","parameters":`+arguments+`}`, headers...)
}

// Approve approves a waiting call as the local approver.
func (g *gatewayProcess) Approve(id string) {
	g.tb.Helper()
	g.Send("POST", "/v1/approvals/"+id+"/approve", "", "Authorization", "Bearer "+approverToken).Want(g.tb, 200, "")
}

// Want checks an answer's status and code, and that its body holds some texts.
func (a gatewayAnswer) Want(tb testing.TB, status int, code string, texts ...string) gatewayAnswer {
	tb.Helper()
	if a.Status != status || a.Code != code {
		tb.Errorf("got %d %.600s, want %d %s", a.Status, a.Body, status, code)
		return a
	}
	for _, text := range texts {
		if !strings.Contains(a.Body, text) {
			tb.Errorf("got %.600s, want it to hold %s", a.Body, text)
		}
	}
	return a
}

// Records returns the calls and steps in the workspace's audit log.
func (g *gatewayProcess) Records() (records []trace.Record) {
	g.tb.Helper()
	log, err := audit.OpenSource(context.Background(), []string{filepath.Join(g.Dir, ".dogwood", "audit")}, nil)
	if err != nil {
		g.tb.Fatal(err)
	}
	defer log.Close()
	for record, err := range log.Within(context.Background(), audit.Window{}) {
		if err != nil {
			g.tb.Fatal(err)
		}
		records = append(records, *record)
	}
	return records
}

// writeWorkspace adds files to a folder, from their paths and texts in turn.
func writeWorkspace(tb testing.TB, dir string, files ...string) string {
	tb.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

// eventually waits for a condition.
func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain for %s", what)
		}
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
