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

// fields is a JSON object whose values are left unparsed, so that they keep their key order and their exact digits.
type fields map[string]jsonvalue.Raw

// fieldsOf splits a JSON object into its fields. Any other value gives an empty map.
func fieldsOf(raw jsonvalue.Raw) fields {
	found := fields{}
	if raw.Kind() == '{' {
		_ = json.Unmarshal(raw, &found, encoding) // The text was validated when it came in.
	}
	return found
}

// itemsOf splits a JSON array into its items. Any other value gives none.
func itemsOf(raw jsonvalue.Raw) (items []jsonvalue.Raw) {
	_ = json.Unmarshal(raw, &items, encoding)
	return items
}

// text returns a string field, or "" if the field is not a string.
func (f fields) text(name string) string {
	text, _ := jsonvalue.Unquote(f[name])
	return text
}

// parsed returns an object field, or nil if the field is not an object.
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

// objectOf converts a value of one of the SDK's types. Only encoding/json v1 marshals those correctly.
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

// MarshalJSON merges the SDK's additions into _meta. The result's own keys take precedence.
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
		return verbatimError{wire}
	}
	return wire
}

// verbatimError keeps an upstream's message for "method not found".
// The SDK replaces the message of an error that matches with errors.Is, so this type exposes the code only through errors.As.
type verbatimError struct{ wire *jsonrpc.Error }

func (e verbatimError) Error() string      { return e.wire.Message }
func (e verbatimError) As(target any) bool { return errors.As(e.wire, target) }
