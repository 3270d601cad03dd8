package hook

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/hosts"
)

var copilot = host{
	name: hosts.Copilot, read: readCopilot, show: showToCopilot,
	decide: func(decision, reason string) object {
		return object{"permissionDecision": decision, "permissionDecisionReason": reason}
	},
	file: ".github/hooks/dogwood.json", versioned: true, events: []string{"preToolUse", "postToolUse", "postToolUseFailure"},
	entry: func(_, command string) string {
		return fmt.Sprintf(`{"type": "command", "bash": %s, "timeoutSec": %.0f}`, command, hostTimeout.Seconds())
	},
	next: "Start Copilot CLI in the project and trust the folder. Until then, Copilot CLI does not run the hook.",
}

// readCopilot tells the events apart by their fields, since they carry no name.
func readCopilot(fields object) (*event, bool) {
	if fields["toolName"] == nil {
		return commonFields(fields), false
	}
	e := &event{
		tool: text(fields, "toolName"), input: unwrapped(fields["toolArgs"]), asks: true,
		session: text(fields, "sessionId"), dir: text(fields, "cwd"),
	}
	// An MCP tool is SERVER-TOOL. A hyphen is more usual in a server's name than in a tool's.
	if at := strings.LastIndexByte(e.tool, '-'); at > 0 {
		e.tool = mcpName(e.tool[:at], e.tool[at+1:])
	}
	switch said := text(fields, "toolResult", "textResultForLlm"); {
	case fields["error"] != nil:
		e.fail(text(fields, "error"))
	case text(fields, "toolResult", "resultType") == "success":
		e.succeed(said)
	case fields["toolResult"] != nil:
		e.fail(said)
	}
	return e, true
}

func showToCopilot(e *event, v view) object {
	switch {
	case v.change == unchanged:
		return object{"additionalContext": v.message}
	case e.failure != nil:
		return nil // The text of a failure cannot be replaced.
	}
	return object{"modifiedResult": object{"resultType": "success", "textResultForLlm": v.text()}}
}
