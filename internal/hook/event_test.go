package hook

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/hosts"
)

// An event that is read without a tool lets the call run, so only one that says what else it is about may be.
func FuzzReadEvent(f *testing.F) {
	for _, seed := range []string{
		"", "[]", "{}", `{"hook_event_name":"Stop"}`,
		eventOf("PreToolUse", "1", "Bash", `{"command":["sh","-c","ls"]}`),
		eventOf("PreToolUse", "1", "apply_patch", patchOf("a", "b")),
		eventOf("PostToolUse", "1", "mcp__a__b", `{}`, `"tool_response":[{"type":"text","text":"\ud83d"}]`),
		`{"hook_event_name":"AfterTool","tool_name":"read_file","tool_input":{},"tool_response":{"llmContent":[{"text":"a"}]}}`,
		`{"conversation_id":"s","hook_event_name":"beforeShellExecution","command":"ls"}`,
		`{"sessionId":"s","toolName":"bash","toolArgs":"{\"command\":\"ls\"}","toolResult":{"resultType":"failure"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, h := range allHosts {
			e, err := readEvent(h, strings.NewReader(input))
			if err != nil || e.sentBy != "" {
				continue
			}
			if e.tool == "" && !strings.ContainsAny(input, "\\\x00") && !strings.Contains(input, "hook_event_name") {
				t.Errorf("%s passes over %q", h.name, input)
			}
			if e.tool != "" && len(hosts.Translate(h.name, hosts.Call{Tool: e.tool, Arguments: e.input, Dir: e.dir})) == 0 {
				t.Errorf("%s has no call to judge in %q", h.name, input)
			}
		}
	})
}
