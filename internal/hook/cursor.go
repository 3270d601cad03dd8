package hook

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

var cursor = host{
	name: hosts.Cursor, read: readCursor, show: showToCursor,
	decide: func(decision, reason string) object {
		return object{"permission": decision, "user_message": reason, "agent_message": reason}
	},
	file: ".cursor/hooks.json", versioned: true, events: []string{"preToolUse", "postToolUse", "postToolUseFailure"},
	entry: func(_, command string) string {
		return fmt.Sprintf(`{"command": %s, "timeout": %.0f}`, command, hostTimeout.Seconds())
	},
	next: "Open the project in Cursor and trust it. Until then, Cursor does not run the hook.",
}

// readCursor reads the events that install uses, which cover every tool but do not honour "ask".
// It also reads the events for one kind of tool, for those who set them up by hand.
func readCursor(fields object) (*event, bool) {
	e, name := commonFields(fields), text(fields, "hook_event_name")
	e.session, e.turn, e.input = cmp.Or(text(fields, "conversation_id"), e.session), text(fields, "generation_id"), unwrapped(e.input)
	e.dir = cmp.Or(e.dir, text(fields, "workspace_roots", "0"))
	tool, isMCP := strings.CutPrefix(e.tool, "MCP:")
	switch name {
	case "beforeShellExecution", "afterShellExecution":
		e.tool, e.input = "Shell", object{"command": fields["command"]}
	case "beforeReadFile":
		e.tool, e.input = "Read", object{"file_path": fields["file_path"]}
	case "beforeMCPExecution", "afterMCPExecution":
		isMCP = tool != ""
	}
	if isMCP {
		e.tool = mcpName(cmp.Or(text(fields, "mcp_server_name"), "unknown"), tool)
	}
	switch name {
	case "preToolUse", "beforeReadFile":
	case "beforeShellExecution", "beforeMCPExecution":
		e.asks = true
	case "postToolUse":
		e.succeed(unwrapped(fields["tool_output"]))
	case "afterShellExecution":
		e.succeed(fields["output"])
	case "afterMCPExecution":
		e.succeed(unwrapped(fields["result_json"]))
	case "postToolUseFailure":
		if e.fail(text(fields, "error_message")); text(fields, "failure_type") == "permission_denied" {
			e.failure.Reach, e.failure.Type = runtime.Refused, runtime.ToolPermission
		}
	default:
		return e, false
	}
	return e, true
}

// showToCursor can replace only the result of an MCP tool.
func showToCursor(e *event, v view) object {
	switch {
	case v.change == unchanged:
		return object{"additional_context": v.message}
	case e.response != nil && strings.HasPrefix(e.tool, mcpPrefix):
		return object{"updated_mcp_tool_output": object{"content": v.mcpParts()}, "additional_context": v.message}
	}
	return nil
}
