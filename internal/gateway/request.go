package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// maxRequest is the largest request, in bytes.
const maxRequest = 4 << 20

// readBody reads a JSON request.
// Any other content type is refused, because a web page can send text/plain to any address without a CORS preflight.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if declared := r.Header.Get("Content-Type"); declared != "application/json" {
		if kind, _, _ := mime.ParseMediaType(declared); kind != "application/json" {
			return nil, fail(http.StatusUnsupportedMediaType, "Send the body as JSON, with Content-Type: application/json.")
		}
	}
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	var body []byte
	var err error
	// Only a small body is allocated from its declared length, because the client may never send the bytes.
	if 0 <= r.ContentLength && r.ContentLength <= 64<<10 {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	} else {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	if err == nil {
		return bytes.TrimPrefix(body, byteOrderMark), nil
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fail(http.StatusRequestTimeout, "Send the whole request without pausing: it did not arrive within server.read_timeout.")
	}
	return nil, fail(http.StatusBadRequest, "Send the request again: its body was cut short.")
}

var byteOrderMark = []byte("\uFEFF")

func tooLarge(limit int64) error {
	return fail(http.StatusRequestEntityTooLarge, "Send less: the request is past the limit of %d MiB.", limit>>20)
}

// field is a key of a request's body, and where its value goes.
type field struct {
	name string
	into any
}

// readFields reads a request whose body is an object with no keys but these.
func readFields(w http.ResponseWriter, r *http.Request, limit int64, fields ...field) error {
	body, err := readBody(w, r, limit)
	if err != nil {
		return err
	}
	if err := decodeFields(body, fields); err != nil {
		return invalid(err)
	}
	return nil
}

func decodeFields(body []byte, fields []field) error {
	return members(body, func(name string, value jsonvalue.Raw) error {
		at := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if at < 0 {
			names := make([]string, len(fields))
			for i, f := range fields {
				names[i] = f.name
			}
			return fmt.Errorf("unknown key %.60q; %s", name, source.Suggest(name, names))
		}
		return fields[at].decode(value)
	})
}

func (f field) decode(value jsonvalue.Raw) error {
	if raw, ok := f.into.(*jsonvalue.Raw); ok {
		*raw = value
		return nil
	}
	if json.Unmarshal(value, f.into) == nil {
		return nil
	}
	want := "a string of valid UTF-8"
	switch f.into.(type) {
	case *map[string]string:
		want = "an object of strings, with each key once"
	case *int64:
		want = "a whole number"
	case *float64:
		want = "a number"
	case *bool:
		want = "true or false"
	}
	return fmt.Errorf("%s must be %s", f.name, want)
}

// maxKeys bounds the keys of an envelope, which has a dozen at most.
const maxKeys = 64

// members calls visit for each key of one JSON object.
// It refuses two keys that differ only in case, because another reader could confuse them.
// The values are slices of text, checked only for syntax, so that the engine is the one to refuse and record bad arguments.
func members(text []byte, visit func(name string, value jsonvalue.Raw) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.New("expected a JSON object")
	}
	seen := make([]string, 0, 8)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return notJSON(err)
		}
		if token.Kind() == '}' {
			break
		}
		name := token.String()
		if slices.ContainsFunc(seen, func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
			return fmt.Errorf("the key %.60q appears twice, in the same or another case", name)
		}
		if seen = append(seen, name); len(seen) > maxKeys {
			return fmt.Errorf("an object is past the limit of %d keys", maxKeys)
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return notJSON(err)
		}
		end := int(decoder.InputOffset())
		if err := visit(name, text[end-len(value):end:end]); err != nil {
			return err
		}
	}
	if jsonvalue.End(decoder) != nil {
		return errors.New("there is more text after the JSON object")
	}
	return nil
}

func notJSON(err error) error {
	syntax := jsonvalue.Explain(err, 0)
	return fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, syntax)
}
