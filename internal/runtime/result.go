package runtime

import "github.com/dogwood-cli/dogwood/internal/jsonvalue"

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
	} else if inner, err := jsonvalue.Parse(text); err == nil {
		r.held = inner
	} else {
		r.held = string(text)
	}
	return r.held
}

// isContainer reports whether the value is an object or a list, without building it.
func (r *resultValue) isContainer() bool {
	inner := r.json
	if text, isText := jsonvalue.Unquote(r.json); isText {
		inner = text
	}
	return (inner.Kind() == '{' || inner.Kind() == '[') && inner.IsValid()
}
