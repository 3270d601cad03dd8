package hook

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// maxEvent has room for the largest result that the engine takes, which an event may hold several times.
const maxEvent = 64 << 20

type object = jsonvalue.Object

// event is what any host says of a tool call.
type event struct {
	tool   string // "" if the event is about something else
	input  any
	after  bool
	asks   bool   // the host would ask its user about this call, if we told it to
	sentBy string // another host, which reads this one's settings

	id      string // "" if the host gives its calls none
	session string
	turn    string
	dir     string

	response any // the result as the host sent it
	reply    runtime.Reply
	failure  *runtime.ToolError
}

func readEvent(h *host, in io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(source.Decode(in), maxEvent+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxEvent {
		return nil, errors.New("it is past the limit of 64 MiB")
	}
	// A host may cut a tool's output in the middle of an emoji. This writes U+FFFD for the half that is left.
	raw := jsontext.Value(data)
	if err := raw.Format(jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("standard input must hold one JSON object: %w", err)
	}
	value, err := jsonvalue.Parse(raw)
	if err != nil {
		return nil, err
	}
	fields, isObject := value.(object)
	if !isObject {
		return nil, errors.New("standard input must hold one JSON object")
	}
	e, known := h.read(fields)
	name := text(fields, "hook_event_name")
	switch {
	case e.sentBy != "", known && e.tool != "":
	case known:
		return nil, errors.New("it names no tool")
	case name == "" || e.tool != "":
		// Passing this over would let every call run under a hook that was given the wrong host.
		return nil, fmt.Errorf("%q is not one of its events before or after a tool; check the HOST in the hook's command", name)
	}
	return e, nil
}

// text returns the string at a path, or "".
func text(value any, path ...string) string {
	found, _ := jsonvalue.ValueAt(value, path).(string)
	return found
}

// commonFields reads the fields that most hosts spell as Claude Code does.
func commonFields(fields object) *event {
	return &event{
		tool: text(fields, "tool_name"), input: fields["tool_input"], id: text(fields, "tool_use_id"),
		session: text(fields, "session_id"), dir: text(fields, "cwd"),
	}
}

// unwrapped returns the object that a string holds, since some hosts encode arguments and results twice.
func unwrapped(value any) any {
	if inner, isJSON := jsonvalue.ParseText(text(value)); isJSON && jsonvalue.HasParts(inner) {
		return inner
	}
	return value
}

// fail makes this the event of a tool that answered with an error, and so may have acted.
func (e *event) fail(message string) {
	e.after, e.failure = true, &runtime.ToolError{Reach: runtime.Errored, Type: runtime.UnknownError, Message: message}
}

func mcpName(server, tool string) string { return mcpPrefix + server + "__" + tool }

const mcpPrefix = "mcp__"
