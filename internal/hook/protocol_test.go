package hook

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func TestEachHostIsAnsweredInItsProtocol(t *testing.T) {
	const approval = "approvals approve "
	for _, c := range []struct {
		host, before, after string // with the command, and then the output
		denied, asked       string
		masked              string // "" if the host cannot replace the result
	}{
		{
			"claude-code", eventOf("PreToolUse", "1", "Bash", `{"command":"%s"}`), eventOf("PostToolUse", "1", "Bash", `{"command":"%s"}`, `"tool_response":{"stdout":"%s","interrupted":false}`),
			`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"`, `"permissionDecision":"ask"`, `"updatedToolOutput":{"interrupted":false,"stdout":"key ***"}`,
		},
		{
			"codex", eventOf("PreToolUse", "1", "Bash", `{"command":"%s"}`), eventOf("PostToolUse", "1", "Bash", `{"command":"%s"}`, `"tool_response":"%s"`),
			`"permissionDecision":"deny"`, approval, `{"decision":"block","reason":"The call ran.`,
		},
		{
			"gemini", `{"session_id":"s","hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"%s"}}`,
			`{"session_id":"s","hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_input":{"command":"%s"},"tool_response":{"llmContent":[{"text":"%s"}]}}`,
			`{"decision":"deny","reason"`, `{"decision":"ask"`, `<untrusted_context>\nkey ***\n</untrusted_context>`,
		},
		{
			"cursor", `{"conversation_id":"s","hook_event_name":"preToolUse","tool_use_id":"1","tool_name":"Shell","tool_input":{"command":"%s","cwd":""},"cwd":""}`,
			`{"conversation_id":"s","hook_event_name":"postToolUse","tool_use_id":"1","tool_name":"Shell","tool_input":{"command":"%s"},"tool_output":"{\"output\":\"%s\"}"}`,
			`"permission":"deny"`, approval, "",
		},
		{
			"cursor", `{"conversation_id":"s","hook_event_name":"beforeShellExecution","command":"%s"}`,
			`{"conversation_id":"s","hook_event_name":"afterShellExecution","command":"%s","output":"%s"}`,
			`"permission":"deny"`, `"permission":"ask"`, "",
		},
		{
			"copilot", `{"sessionId":"s","toolName":"bash","toolArgs":"{\"command\":\"%s\"}"}`,
			`{"sessionId":"s","toolName":"bash","toolArgs":{"command":"%s"},"toolResult":{"resultType":"success","textResultForLlm":"%s"}}`,
			`{"permissionDecision":"deny"`, `{"permissionDecision":"ask"`, `{"modifiedResult":{"resultType":"success"`,
		},
	} {
		t.Run(c.host, func(t *testing.T) {
			p := newProject(t)
			p.want(p.send(c.host, fmt.Sprintf(c.before, "ls")))
			p.want(p.send(c.host, fmt.Sprintf(c.after, "ls", "a.txt")))
			p.want(p.send(c.host, "\uFEFF"+fmt.Sprintf(c.before, "env")+"\r\n"))
			if answer := p.send(c.host, fmt.Sprintf(c.after, "env", "key "+accessKey)); c.masked != "" {
				p.want(answer, c.masked, "key ***")
			} else {
				p.want(answer)
			}
			p.want(p.send(c.host, fmt.Sprintf(c.before, "rm DENIED")), c.denied, "Leave that file alone.")
			p.want(p.send(c.host, fmt.Sprintf(c.before, "rm ASKED")), c.asked)
			want := map[string]int{"Bash OK succeeded": 2, "Bash POLICY_DENIED refused": 1, "Bash OUTCOME_UNKNOWN may_have_acted": 1}
			if c.asked == approval {
				want["Bash OUTCOME_UNKNOWN may_have_acted"], want["Bash CONFIRMATION_REQUIRED refused"] = 0, 1
			}
			p.wantLog(want)
		})
	}
}

func TestMCPToolsHaveOneNameAndOneResult(t *testing.T) {
	const order = `{\"price\":90}`
	for host, events := range map[string][2]string{
		"codex": {`"hook_event_name":"PreToolUse","tool_name":"mcp__shop__%s","tool_input":%s`,
			`"hook_event_name":"PostToolUse","tool_name":"mcp__shop__%s","tool_input":%s,"tool_response":{"content":[],"structuredContent":{"price":90}}`},
		"gemini": {`"hook_event_name":"BeforeTool","tool_name":"x","mcp_context":{"server_name":"shop","tool_name":"%s"},"tool_input":%s`,
			`"hook_event_name":"AfterTool","tool_name":"x","mcp_context":{"server_name":"shop","tool_name":"%s"},"tool_input":%s,` +
				`"tool_response":{"llmContent":[{"text":"<untrusted_context>\n` + order + `\n</untrusted_context>"}]}`},
		"copilot": {`"toolName":"shop-%s","toolArgs":%s`, `"toolName":"shop-%s","toolArgs":%s,"toolResult":{"resultType":"success","textResultForLlm":"` + order + `"}`},
	} {
		p := newProject(t)
		send := func(event int, tool, input string) string {
			return p.send(host, `{"session_id":"s","sessionId":"s",`+fmt.Sprintf(events[event], tool, input)+"}")
		}
		p.want(send(0, "refund", `{"id":"A","amount":5}`), "Look the order up first.")
		p.want(send(0, "get_order", `{"id":"A"}`))
		p.want(send(1, "get_order", `{"id":"A"}`))
		p.want(send(0, "refund", `{"id":"A","amount":5}`))
	}
}

func TestGeminiIsNotToldToAskWhereItWouldNot(t *testing.T) {
	p := newProject(t)
	p.want(p.send("gemini", eventOf("BeforeTool", "", "run_shell_command", `{"command":"rm ASKED; gemini"}`)), `"decision":"deny"`)
	p.lookUp()
	p.want(p.send("gemini", eventOf("BeforeTool", "", "mcp_shop_refund", `{"id":"A","amount":60}`, `"mcp_context":{"server_name":"shop","tool_name":"refund"}`)),
		`"decision":"deny"`, "approvals approve")
}

func TestAResultIsWithheldInItsOwnShapeAndNeverCut(t *testing.T) {
	p := newProject(t)
	p.want(p.before("1", "Bash", `{"command":"cat"}`))
	p.want(p.after("1", "Bash", `{"command":"cat"}`, `{"stdout":"PLANS","isImage":false}`), `"updatedToolOutput":{"isImage":false,"stdout":""}`, "Do not read the plans.")
	p.want(p.before("2", "Bash", `{"command":"cat"}`))
	p.want(p.after("2", "Bash", `{"command":"cat"}`, `{"stdout":"`+strings.Repeat("line\\n", 50_000)+`half an emoji \ud83d"}`))
}

func TestWhatCannotBeAnsweredIsAnError(t *testing.T) {
	p := newProject(t)
	good := eventOf("PreToolUse", "1", "Bash", `{"command":"ls"}`)
	never, _ := io.Pipe()
	defer never.Close()
	for says, change := range map[string]func(*Config){
		"one JSON object":       func(c *Config) { c.In = strings.NewReader("") },
		"must hold one":         func(c *Config) { c.In = strings.NewReader(good + good) },
		"duplicate":             func(c *Config) { c.In = strings.NewReader(`{"tool_name":"a","tool_name":"b"}`) },
		"names no tool":         func(c *Config) { c.In = strings.NewReader(`{"hook_event_name":"PreToolUse"}`) },
		"check the HOST":        func(c *Config) { c.Host = "gemini" },
		"not one of its events": func(c *Config) { c.Host = "copilot" },
		"there is no host":      func(c *Config) { c.Host = "vim" },
		"crashed: boom":         func(c *Config) { c.Load = func() (*workspace.Workspace, error) { panic("boom") } },
		"hook install cursor":   func(c *Config) { c.In = strings.NewReader(`{"cursor_version":"3","tool_name":"Shell"}`) },
	} {
		var out bytes.Buffer
		config := p.config("claude-code", good, &out)
		change(&config)
		if err := Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), says) || out.Len() > 0 {
			t.Errorf("got %v and %q, want an error with %q", err, &out, says)
		}
	}
	config := p.config("claude-code", "", nil)
	config.In = never
	if err := runWithin(t.Context(), config, time.Millisecond); err == nil || !strings.Contains(err.Error(), "no answer was ready") {
		t.Errorf("with input that never ends: %v", err)
	}
	p.want(p.send("claude-code", `{"hook_event_name":"Stop"}`))
}

func TestClaudeCodesHookLeavesAnotherHostsEventToItsOwn(t *testing.T) {
	p := newProject(t)
	t.Setenv("COPILOT_CLI", "1")
	if _, err := Install(Command{Program: "/bin/dogwood", Workspace: p.dir, Project: p.dir, Host: "copilot"}); err != nil {
		t.Fatal(err)
	}
	p.want(p.send("claude-code", `{"hook_event_name":"PreToolUse","timestamp":"now","tool_name":"Read","tool_input":{"path":"a"}}`))
	p.want(p.before("1", "Bash", `{"command":"DENIED"}`), `"deny"`) // Claude Code was started from Copilot CLI.
}
