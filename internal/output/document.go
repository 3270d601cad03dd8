package output

import (
	"bytes"
	"fmt"
	"strings"
	"unsafe"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Document is a tool's result. It is validated once, and decoded only when something needs it. Its bytes must not be changed.
// It is not safe for concurrent use.
type Document struct {
	// JSON is the result; text is a JSON string.
	JSON jsonvalue.Raw
	// Parts is an MCP tool's list of parts, or nil.
	Parts jsonvalue.Raw

	exact    bool // JSON is known to have no number past jsonvalue.MaxNumber
	text     *string
	parsed   bool
	value    any
	valueErr error
}

// Parse checks a result and its parts, if it has any. It refuses invalid JSON,
// duplicate keys and deep nesting, with an error that quotes nothing from them.
func Parse(result, parts jsonvalue.Raw) (*Document, error) {
	exact := jsonvalue.Valid(result)
	if !exact {
		if err := jsonvalue.Check(result); err != nil {
			return nil, err
		}
	}
	if parts != nil {
		if err := jsonvalue.Check(parts); err != nil {
			return nil, fmt.Errorf("its parts: %w", err)
		}
	}
	return &Document{JSON: result, Parts: parts, exact: exact}, nil
}

// CheckValue returns the error that Value would, and parses the result only if there may be one.
func (d *Document) CheckValue() (err error) {
	if !d.exact {
		_, err = d.Value()
	}
	return err
}

// Text returns the result's text if the result is a JSON string, even one that contains JSON.
func (d *Document) Text() (string, bool) {
	if d.text == nil && d.JSON.Kind() == '"' {
		text, _ := jsonvalue.Unquote(d.JSON)
		d.text = &text
	}
	if d.text == nil {
		return "", false
	}
	return *d.text, true
}

// Value is the result as expressions see it: text that holds JSON is that JSON.
// It fails only on a number past jsonvalue.MaxNumber. The value must not be changed.
func (d *Document) Value() (any, error) {
	if d.parsed {
		return d.value, d.valueErr
	}
	d.parsed = true
	if text, isText := d.Text(); !isText {
		d.value, d.valueErr = jsonvalue.Parse(d.JSON)
	} else if inner, isJSON := jsonvalue.ParseText(text); isJSON {
		d.value = inner
	} else {
		d.value = text
	}
	return d.value, d.valueErr
}

// MayBeText reports whether Value may be a string that starts with the prefix. It can return false positives, because it decodes nothing.
func (d *Document) MayBeText(prefix string) bool {
	rest, isText := bytes.CutPrefix(bytes.TrimSpace(d.JSON), []byte(`"`))
	// If the text starts with an escape or a space, it may contain another JSON string, and that one is then the value.
	return isText && (prefix == "" || rest[0] == prefix[0] || rest[0] == '\\' || rest[0] == ' ')
}

// maxEmbedding limits how deeply JSON may be nested in JSON strings, because each level is decoded again.
const maxEmbedding = 8

// holdsJSON says whether text is a JSON object, list or string.
func holdsJSON(text string) bool {
	return strings.IndexByte(`{["`, byteAt(text, skipSpace(text, 0))) >= 0 && jsonvalue.Readable(text)
}

// borrow converts bytes to a string without copying them. The bytes must not be changed afterwards.
func borrow(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }

func quote(text string) string { return borrow(jsonvalue.Quote(text)) }
