package output

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// maxEmbedding bounds JSON within a string within JSON, because each level is
// decoded afresh.
const maxEmbedding = 8

// borrow views bytes as a string, for a reader that keeps no part of it.
func borrow(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }

func validate(raw jsonvalue.Raw) error {
	if jsonvalue.Valid(raw) {
		return nil
	}
	if tooDeep(borrow(raw)) {
		return jsonvalue.ErrTooDeep
	}
	if raw.IsValid() { // Its numbers may be of any size.
		return nil
	}
	// The decoder's own messages quote the text, which is not masked yet.
	if raw.IsValid(jsontext.AllowDuplicateNames(true)) {
		return errors.New("an object has the same key twice")
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(raw))
	_, err := decoder.ReadValue()
	return fmt.Errorf("the JSON is not valid at byte %d", jsonvalue.Explain(err, int(decoder.InputOffset())).Offset)
}

// wellFormed says whether the functions below can step through text. It lets
// pass what a model would read as JSON all the same, such as duplicate keys.
func wellFormed(text string) bool {
	return jsonvalue.IsContainer(text) ||
		!tooDeep(text) && jsonvalue.Raw(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// holdsJSON says whether text is a JSON object, list or string.
func holdsJSON(text string) bool {
	at := skipSpace(text, 0)
	return at < len(text) && (text[at] == '{' || text[at] == '[' || text[at] == '"') && wellFormed(text)
}

func tooDeep(text string) bool {
	if len(text) <= jsonvalue.MaxDepth || strings.Count(text, "[")+strings.Count(text, "{") <= jsonvalue.MaxDepth {
		return false
	}
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = skipQuoted(text, at) - 1
		case '[', '{':
			if depth++; depth > jsonvalue.MaxDepth {
				return true
			}
		case ']', '}':
			depth--
		}
	}
	return false
}

func skipSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

// skipGap steps over white space and one comma or colon.
func skipGap(text string, at int) int {
	if at = skipSpace(text, at); text[at] == ',' || text[at] == ':' {
		return skipSpace(text, at+1)
	}
	return at
}

// skipQuoted returns the offset after the quote that closes the one at the
// given offset, or the text's length.
func skipQuoted(text string, at int) int {
	quote := text[at]
	for at++; at < len(text); at++ {
		switch text[at] {
		case quote:
			return at + 1
		case '\\':
			at++
		}
	}
	return len(text)
}

// skipValue returns the offset after the value that starts at the given one.
func skipValue(text string, at int) int {
	switch text[at] {
	case '"':
		return skipQuoted(text, at)
	case '{', '[':
		for depth := 0; ; at++ {
			switch text[at] {
			case '"':
				at = skipQuoted(text, at) - 1
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return at + 1
				}
			}
		}
	}
	for at < len(text) && text[at] > ' ' && text[at] != ',' && text[at] != '}' && text[at] != ']' {
		at++
	}
	return at
}

// children yields each key of an object with the offset of its value, or ""
// with the offset of each item of a list. Other values have none.
func children(text string, at int) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		open := text[at]
		if open != '{' && open != '[' {
			return
		}
		for at := skipSpace(text, at+1); text[at] != '}' && text[at] != ']'; at = skipGap(text, skipValue(text, at)) {
			key := ""
			if open == '{' {
				key, at = stringAt(text, at), skipGap(text, skipQuoted(text, at))
			}
			if !yield(key, at) {
				return
			}
		}
	}
}

// stringAt decodes the string at an offset. Any other value gives "".
func stringAt(text string, at int) string {
	if text[at] != '"' {
		return ""
	}
	return unquote(text[at:skipQuoted(text, at)])
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only possible error is invalid Unicode, which becomes U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return borrow(text)
}

func quote(text string) string { return borrow(jsonvalue.Quote(text)) }
