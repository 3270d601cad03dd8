package hook

import (
	"fmt"
	"os"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

var claudeCode = host{
	name: hosts.ClaudeCode, read: readClaude, decide: decideAsClaude, show: showToClaude,
	file: ".claude/settings.json", events: []string{"PreToolUse", "PostToolUse", "PostToolUseFailure"},
	entry: func(event, command string) string {
		more := ""
		if event == "PreToolUse" {
			more = `, "onFailure": "block"` // This makes a time-out block too.
		}
		return fmt.Sprintf(`{"hooks": [{"type": "command", "command": %s, "timeout": %.0f%s}]}`, command, hostTimeout.Seconds(), more)
	},
	next: "Start a new Claude Code session in the project.",
}

func readClaude(fields object) (*event, bool) {
	e := commonFields(fields)
	e.asks, e.turn = true, text(fields, "prompt_id")
	if fields["cursor_version"] != nil {
		e.sentBy = hosts.Cursor
	} else if e.id == "" && fields["timestamp"] != nil && os.Getenv("COPILOT_CLI") != "" {
		e.sentBy = hosts.Copilot
	}
	switch text(fields, "hook_event_name") {
	case "PreToolUse":
	case "PostToolUse":
		e.succeed(fields["tool_response"])
	case "PostToolUseFailure":
		e.fail(text(fields, "error"))
	default:
		return e, false
	}
	return e, true
}

func decideAsClaude(decision, reason string) object {
	return object{"hookSpecificOutput": object{"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}}
}

// showToClaude keeps the shape of a built-in tool's result, since Claude Code ignores a replacement of another shape.
func showToClaude(e *event, v view) object {
	if e.response == nil {
		return nil // The text of a failure cannot be replaced.
	}
	output := object{"hookEventName": "PostToolUse"}
	if v.message != "" {
		output["additionalContext"] = v.message
	}
	switch {
	case v.change == unchanged:
	case v.change == masked && v.parts == nil:
		output["updatedToolOutput"] = v.result
	case strings.HasPrefix(e.tool, mcpPrefix):
		output["updatedToolOutput"] = v.mcpParts()
	case e.tool == "Read": // An image that was emptied could not be sent to the model.
		file := object{"filePath": text(e.input, "file_path"), "content": v.message, "numLines": one, "startLine": one, "totalLines": one}
		output["updatedToolOutput"] = object{"type": "text", "file": file}
	default:
		output["updatedToolOutput"] = emptied(e.response)
	}
	return object{"hookSpecificOutput": output}
}

const one = jsonvalue.Number("1")

// emptied returns a result with no text and no items, apart from the fields that tell its shape.
func emptied(value any) any {
	switch value := value.(type) {
	case string:
		return ""
	case []any:
		return []any{}
	case object:
		empty := object{}
		for name, field := range value {
			if empty[name] = emptied(field); text(field) != "" && (name == "type" || name == "status" || name == "mode") {
				empty[name] = field
			}
		}
		return empty
	}
	return value
}
