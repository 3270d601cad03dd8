package hook

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/hosts"
)

var codex = host{
	name: hosts.Codex, read: readCodex, decide: decideAsClaude, show: showToCodex,
	file: ".codex/hooks.json", events: []string{"PreToolUse", "PostToolUse"},
	entry: func(_, command string) string {
		return fmt.Sprintf(`{"hooks": [{"type": "command", "command": %s, "timeout": %.0f}]}`, command, hostTimeout.Seconds())
	},
	next: "Start Codex in the project and trust the hook under /hooks. Until then, Codex does not run it.",
}

// readCodex never lets the host ask, because Codex runs a call that is answered with "ask".
func readCodex(fields object) (*event, bool) {
	e := commonFields(fields)
	e.turn = text(fields, "turn_id")
	switch text(fields, "hook_event_name") {
	case "PreToolUse":
	case "PostToolUse":
		e.succeed(fields["tool_response"])
	default:
		return e, false
	}
	return e, true
}

// showToCodex blocks a result in order to mask it: the model then reads the reason in its place.
func showToCodex(_ *event, v view) object {
	if v.change == unchanged {
		return object{"hookSpecificOutput": object{"hookEventName": "PostToolUse", "additionalContext": v.message}}
	}
	return object{"decision": "block", "reason": v.text()}
}
