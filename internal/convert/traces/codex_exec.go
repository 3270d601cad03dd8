package traces

import (
	"cmp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// isExecEvent reports whether a line is one that codex exec --json prints.
func isExecEvent(line fields) bool {
	kind := line.text("type")
	return kind == "thread.started" && line.has("thread_id") || strings.HasPrefix(kind, "item.") && line.object("item").has("id")
}

// readExecEvent reads such a line. An item is printed when it starts and again when it ends,
// and its id is reused in the next run of the same thread.
func (a *agentLog) readExecEvent(line fields) (events []event) {
	item := line.object("item")
	id, completed := item.text("id"), line.text("type") == "item.completed"
	var output jsonvalue.Raw
	var made event
	switch item.text("type") {
	case "command_execution":
		made, output = callEvent(id, "shell", encoded("command", item.text("command"))), item["aggregated_output"]
	case "file_change":
		made = callEvent(id, "apply_patch", encoded("input", patchHeadings(item.objects("changes"))))
	case "mcp_tool_call":
		made = callEvent(id, "mcp__"+item.text("server")+"__"+item.text("tool"), item.first("arguments"))
		result := item.object("result")
		if output = result.first("structured_content", "content"); output == nil {
			output = item.object("error")["message"]
		}
	case "web_search":
		if !completed { // Its query is empty until then.
			return nil
		}
		made = callEvent(id, "web_search", encoded("query", item.text("query")))
	default:
		return nil
	}
	if !a.running[id] {
		events = append(events, made)
	}
	if a.running == nil {
		a.running = map[string]bool{}
	}
	if a.running[id] = true; completed {
		delete(a.running, id)
		answer := answerEvent(id, made.name, output, false)
		if cmp.Or(item.text("status"), "completed") != "completed" {
			answer.status = trace.Failure
		}
		events = append(events, answer)
	}
	return events
}

func encoded(name, text string) jsonvalue.Raw { return jsonvalue.Encode(jsonvalue.Object{name: text}) }

// patchHeadings writes a patch that touches the same files. The output does not hold their text.
func patchHeadings(changes []fields) string {
	var patch strings.Builder
	for _, change := range changes {
		heading := cmp.Or(map[string]string{"add": "Add", "delete": "Delete"}[change.text("kind")], "Update")
		patch.WriteString("*** " + heading + " File: " + change.text("path") + "\n")
	}
	return patch.String()
}
