package hook

import (
	"bytes"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// succeed makes this the event of a tool that returned a result. That of an MCP tool
// is read as a gateway reads it, so that one contract serves both.
func (e *event) succeed(response any) {
	e.after, e.response, e.reply.Result = true, response, jsonvalue.Encode(response)
	if !strings.HasPrefix(e.tool, mcpPrefix) {
		return
	}
	whole, _ := response.(object)
	parts, hasParts := response.([]any)
	if whole != nil {
		parts, hasParts = whole["content"].([]any)
	}
	if !hasParts {
		return
	}
	e.reply = runtime.Reply{Result: jsonvalue.Quote(joinTexts(parts)), Content: jsonvalue.Encode(parts)}
	if structured := whole["structuredContent"]; structured != nil {
		e.reply.Result = jsonvalue.Encode(structured)
	}
	if meta := whole["_meta"]; meta != nil {
		e.reply.Meta = jsonvalue.Encode(meta)
	}
	if whole["isError"] == true {
		e.fail(joinTexts(parts))
	}
}

func joinTexts(parts []any) string {
	var texts []string
	for _, part := range parts {
		if found := text(part, "text"); found != "" {
			texts = append(texts, found)
		}
	}
	return strings.Join(texts, "\n")
}

// change is how much of what a tool said the model must not see.
type change int

const (
	unchanged change = iota
	masked
	withheld
)

// view is what the model should see of a call that has run.
type view struct {
	change        change
	result, parts jsonvalue.Raw // if masked
	message       string        // a notice, or what stands in for a result that is withheld
}

func viewOf(e *event, a *runtime.Answer) view {
	switch {
	case e.failure != nil && a.Code != decide.OutputBlocked && !a.HasMasks():
		return view{}
	case a.Code != decide.OK:
		return view{change: withheld, message: a.Message}
	case bytes.Equal(a.Result, e.reply.Result) && bytes.Equal(a.Content, e.reply.Content):
		return view{message: a.Message}
	}
	return view{masked, a.Result, a.Content, a.Message}
}

// text returns the view for a host that takes one text in place of the result.
func (v view) text() string {
	if v.change == withheld {
		return v.message
	}
	return strings.TrimSpace("The call ran. "+v.message) + "\n\n" + textOf(v.result)
}

// mcpParts returns the view as the parts of an MCP result.
func (v view) mcpParts() any {
	if v.parts != nil {
		return v.parts
	}
	return []any{object{"type": "text", "text": v.text()}}
}

func textOf(result jsonvalue.Raw) string {
	if text, isText := jsonvalue.Unquote(result); isText {
		return text
	}
	return string(result)
}
