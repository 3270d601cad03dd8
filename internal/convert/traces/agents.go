package traces

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// agentLog is what is known of a coding agent's log from the lines read so far.
type agentLog struct {
	host       string // empty if the file is not a coding agent's log
	session    string
	dir        string
	project    string // the first working folder
	origin     string // Codex only: the session that this one was first forked from, or else its own id
	justForked bool
	running    map[string]bool // codex exec only: the items that have started and not ended
}

// note updates the log's host, session and folder from one line.
func (a *agentLog) note(line fields, f *traceFile) {
	_, hasParent := line["parentUuid"]
	_, hasInstructions := line["instructions"]
	kind, forked := line.text("type"), a.justForked
	a.justForked = false
	switch {
	case isExecEvent(line):
		if a.host != hosts.Codex || kind == "thread.started" {
			*a = agentLog{host: hosts.Codex, session: line.text("thread_id")}
		}
	case kind == "session_meta" && forked: // A fork's log repeats its parent's session_meta.
		a.justForked = true
	case kind == "session_meta":
		meta := line.object("payload")
		*a = agentLog{host: hosts.Codex, session: meta.text("id"), dir: meta.text("cwd")}
		parent := meta.text("forked_from_id")
		a.origin, a.justForked = cmp.Or(f.importer.origins[parent], parent, a.session), parent != ""
		f.importer.origins[a.session] = a.origin
	case (kind == "turn_context" || kind == "response_item") && line.has("payload"):
		if a.host = hosts.Codex; kind == "turn_context" {
			a.dir = cmp.Or(line.object("payload").text("cwd"), a.dir)
		}
	case a.host == "" && (line.has("record_type") || hasInstructions && line.has("id") && line.has("timestamp") && !isRequest(line)):
		*a = agentLog{host: hosts.Codex, session: line.text("id")} // The oldest Codex logs have unwrapped items.
	case line.has("uuid") && kind != "" && (hasParent || line.has("cwd")):
		if session := line.text(sessionKeys...); session != "" && session != a.session {
			a.project = ""
		}
		a.host, a.session, a.dir = hosts.ClaudeCode, cmp.Or(line.text(sessionKeys...), a.session), cmp.Or(line.text("cwd"), a.dir)
	case line.has("projectHash") && line.has("sessionId"):
		*a = agentLog{host: hosts.Gemini, session: line.text("sessionId"), dir: geminiProject(f.name)}
	case kind == "gemini" && a.host == "": // Older Gemini logs may give their session id last.
		*a = agentLog{host: hosts.Gemini, dir: geminiProject(f.name)}
	}
	a.project = cmp.Or(a.project, a.dir)
}

// geminiProject reads the working folder, which Gemini CLI keeps beside its folder of chats.
func geminiProject(log string) string {
	dir := filepath.Dir(log)
	if filepath.Base(dir) != "chats" {
		dir = filepath.Dir(dir) // A subagent's chat is one folder down.
	}
	if file, _ := source.ReadPath(filepath.Join(dir, "..", ".project_root")); file != nil && filepath.Base(dir) == "chats" {
		return strings.TrimSpace(file.Text)
	}
	return ""
}

// messages returns the messages in a line of the log.
func (a *agentLog) messages(line fields) []fields {
	switch {
	case line.has("$set"):
		return line.object("$set").objects("messages")
	case line.text("type") == "response_item":
		item := line.object("payload")
		if item != nil {
			item["timestamp"] = line["timestamp"]
		}
		return []fields{item}
	}
	return []fields{line}
}

// read returns a message's events and its fingerprint, which is the same in each copy of the message.
func (a *agentLog) read(message fields, c *conversation) (events []event, fingerprint string) {
	if isExecEvent(message) {
		return a.readExecEvent(message), ""
	}
	events, _ = readMessage(message)
	if a.host != hosts.Codex {
		return events, messageFingerprint(message, c)
	}
	switch kind := message.text("type"); {
	case kind == "local_shell_call":
		events = dated([]event{callEvent(message.text("call_id", "id"), "local_shell", message["action"])}, message)
	case kind == "web_search_call" && message.has("action"):
		events = dated([]event{callEvent(message.text("id"), "web_search", message["action"])}, message)
		events[0].status = trace.Success
	case len(events) > 0 && strings.HasPrefix(message.text("namespace"), "mcp__"):
		events[0].name = strings.TrimSuffix(message.text("namespace"), "__") + "__" + strings.TrimPrefix(events[0].name, "_")
	}
	// A fork copies its parent's calls with new times, so the original session is the fingerprint.
	return events, cmp.Or(a.origin, c.scope())
}

// translated returns a call under the names that policies for coding agents use.
func (c *call) translated() []call {
	if c.host == "" {
		return []call{*c}
	}
	arguments, _ := jsonvalue.Parse(c.arguments) // It is an object, text, or was not recorded.
	var calls []call
	for _, one := range hosts.Translate(c.host, hosts.Call{Tool: c.name, Arguments: arguments, Dir: c.dir}) {
		made := *c
		// Arguments that stay as they are keep their order.
		if made.name, made.dir = one.Tool, one.Dir; arguments != nil && !jsonvalue.Equal(one.Arguments, arguments) {
			made.arguments = jsonvalue.Encode(one.Arguments)
		}
		calls = append(calls, made)
	}
	return calls
}
