package hook

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

var gemini = host{
	name: hosts.Gemini, read: readGemini, show: showToGemini,
	decide: func(decision, reason string) object {
		return object{"decision": decision, "reason": reason, "systemMessage": reason} // Its prompt shows only the last.
	},
	file: ".gemini/settings.json", events: []string{"BeforeTool", "AfterTool"},
	entry: func(_, command string) string {
		return fmt.Sprintf(`{"hooks": [{"name": "dogwood", "type": "command", "command": %s, "timeout": %d}]}`, command, hostTimeout.Milliseconds())
	},
	next: "Start Gemini CLI in the project and trust the folder. Until then, Gemini CLI does not run the hook.",
}

// Gemini CLI puts these around text from outside.
const untrustedStart, untrustedEnd = "<untrusted_context>\n", "\n</untrusted_context>"

func readGemini(fields object) (*event, bool) {
	e := commonFields(fields)
	server := text(fields, "mcp_context", "server_name")
	if server != "" {
		e.tool = mcpName(server, cmp.Or(text(fields, "mcp_context", "tool_name"), e.tool))
	}
	// Gemini CLI ignores "ask" for a trusted MCP server, and for a command line that starts Gemini CLI.
	e.asks = !strings.HasPrefix(e.tool, "mcp_") && !strings.Contains(strings.ToLower(text(e.input, "command")), "gemini")
	switch response, _ := fields["tool_response"].(object); text(fields, "hook_event_name") {
	case "BeforeTool":
	case "AfterTool":
		if response["error"] != nil {
			e.fail(cmp.Or(text(response, "error", "message"), geminiText(response["llmContent"])))
		} else {
			e.succeed(geminiText(response["llmContent"]))
		}
	default:
		return e, false
	}
	return e, true
}

// geminiText returns the text of a string, a part or a list of parts, as the tool wrote it.
func geminiText(content any) string {
	parts, isList := content.([]any)
	if !isList {
		parts = []any{content}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = strings.TrimSuffix(strings.TrimPrefix(cmp.Or(text(part), text(part, "text")), untrustedStart), untrustedEnd)
	}
	return strings.Join(texts, "\n")
}

// showToGemini denies a result in order to mask it: the model then reads the reason in its place.
func showToGemini(_ *event, v view) object {
	if v.change == unchanged {
		return object{"hookSpecificOutput": object{"hookEventName": "AfterTool", "additionalContext": v.message}}
	}
	if v.change == masked {
		v.result = jsonvalue.Quote(untrustedStart + textOf(v.result) + untrustedEnd)
	}
	return object{"decision": "deny", "reason": v.text()}
}
