package output

import (
	"bytes"
	"fmt"
	"strings"
	"unsafe"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Document is a tool's result, which is checked once and decoded only as far as
// something reads it. Its bytes must not be changed. It is not safe for concurrent use.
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

// Text returns the result if it is a string, whatever that holds.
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

// MayBeText is false only if Value is not text that starts with the prefix. It decodes nothing.
func (d *Document) MayBeText(prefix string) bool {
	rest, isText := bytes.CutPrefix(bytes.TrimSpace(d.JSON), []byte(`"`))
	// After an escape or a space, the text may hold another string, which is then the value.
	return isText && (prefix == "" || rest[0] == prefix[0] || rest[0] == '\\' || rest[0] == ' ')
}

// maxEmbedding bounds JSON within a string within JSON, because each level is
// decoded afresh.
const maxEmbedding = 8

// holdsJSON says whether text is a JSON object, list or string.
func holdsJSON(text string) bool {
	return strings.IndexByte(`{["`, byteAt(text, skipSpace(text, 0))) >= 0 && jsonvalue.Readable(text)
}

// borrow views bytes as a string, for as long as nobody changes them.
func borrow(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }

func quote(text string) string { return borrow(jsonvalue.Quote(text)) }
