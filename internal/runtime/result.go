package runtime

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// resultValue parses a result when something needs its value, which is most of
// what a large result costs.
type resultValue struct {
	json   jsonvalue.Raw
	parsed bool
	held   any
	err    error
}

// value is the result as expressions see it: text that holds JSON is that JSON.
func (r *resultValue) value() any {
	if r.parsed {
		return r.held
	}
	r.parsed = true
	text, isText := jsonvalue.Unquote(r.json)
	if !isText {
		r.held, r.err = jsonvalue.Parse(r.json)
	} else if inner, isJSON := jsonvalue.ParseText(text); isJSON {
		r.held = inner
	} else {
		r.held = text
	}
	return r.held
}

// mayBeText is false only if the value is not text that starts with the prefix. It decodes nothing.
func (r *resultValue) mayBeText(prefix string) bool {
	rest, isText := bytes.CutPrefix(bytes.TrimSpace(r.json), []byte(`"`))
	// After an escape or a space, the text may hold another string, which is then the value.
	return isText && (prefix == "" || rest[0] == prefix[0] || rest[0] == '\\' || rest[0] == ' ')
}

// enveloped puts an MCP tool's parts in the envelope by which the filter knows them.
func enveloped(parts jsonvalue.Raw) jsonvalue.Raw {
	if parts == nil {
		return nil
	}
	return jsonvalue.Raw(`{"content":` + string(parts) + `}`)
}

// partsIn undoes enveloped.
func partsIn(envelope jsonvalue.Raw) jsonvalue.Raw {
	var opened struct {
		Content jsonvalue.Raw `json:"content"`
	}
	_ = json.Unmarshal(envelope, &opened) // If the parts are lost, the result stands in for them.
	return opened.Content
}
