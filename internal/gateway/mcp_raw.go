package gateway

import (
	standard "encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// fields is a JSON object whose values stay as they were written, in their key order and digits.
type fields map[string]jsonvalue.Raw

// fieldsOf is empty for anything but an object.
func fieldsOf(raw jsonvalue.Raw) fields {
	found := fields{}
	if raw.Kind() == '{' {
		_ = json.Unmarshal(raw, &found, encoding) // It was checked where it came in.
	}
	return found
}

// itemsOf is empty for anything but a list.
func itemsOf(raw jsonvalue.Raw) (items []jsonvalue.Raw) {
	_ = json.Unmarshal(raw, &items, encoding)
	return items
}

// text is "" for anything but a string.
func (f fields) text(name string) string {
	text, _ := jsonvalue.Unquote(f[name])
	return text
}

// parsed is nil for anything but an object.
func (f fields) parsed(name string) jsonvalue.Object {
	value, _ := jsonvalue.Parse(f[name])
	object, _ := value.(jsonvalue.Object)
	return object
}

// without leaves out the keys that start with one of the prefixes.
func (f fields) without(prefixes ...string) fields {
	left := maps.Clone(f)
	maps.DeleteFunc(left, func(name string, _ jsonvalue.Raw) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return left
}

func (f fields) object() jsonvalue.Object {
	object := make(jsonvalue.Object, len(f))
	for name, value := range f {
		object[name] = value
	}
	return object
}

func (f fields) encode() jsonvalue.Raw { return jsonvalue.Encode(f.object()) }

// objectOf takes a value of one of the SDK's types, which only encoding/json writes rightly.
func objectOf(value any) (jsonvalue.Object, error) {
	raw, err := standard.Marshal(value)
	return fieldsOf(raw).object(), err
}

// withMeta returns a copy of a result or params with more keys in its _meta.
func withMeta(object, more jsonvalue.Object) jsonvalue.Object {
	if len(more) == 0 {
		return object
	}
	meta := fieldsOf(jsonvalue.Encode(object["_meta"])).object()
	maps.Copy(meta, more)
	object = maps.Clone(object)
	object["_meta"] = meta
	return object
}

// rawResult and rawParams go through the SDK as they are.
type (
	rawResult struct {
		mcp.ResultBase
		object jsonvalue.Object
	}
	rawParams struct {
		mcp.ParamsBase
		json jsonvalue.Raw
	}
)

// MarshalJSON puts what the SDK adds to _meta under the result's own.
func (r *rawResult) MarshalJSON() ([]byte, error) {
	if len(r.Meta) == 0 {
		return jsonvalue.Encode(r.object), nil
	}
	added, err := objectOf(r.Meta)
	maps.Copy(added, fieldsOf(jsonvalue.Encode(r.object["_meta"])).object())
	return jsonvalue.Encode(withMeta(r.object, added)), err
}

func (p *rawParams) MarshalJSON() ([]byte, error) { return p.json, nil }

func wireError(refusal *upstream.RPCError) error {
	wire := &jsonrpc.Error{Code: refusal.Code, Message: refusal.Message, Data: []byte(refusal.Data)}
	if wire.Code == jsonrpc.CodeMethodNotFound {
		return ownWords{wire}
	}
	return wire
}

// ownWords shows the SDK an error's code, but not to errors.Is, on which it would replace the message.
type ownWords struct{ wire *jsonrpc.Error }

func (e ownWords) Error() string      { return e.wire.Message }
func (e ownWords) As(target any) bool { return errors.As(e.wire, target) }
