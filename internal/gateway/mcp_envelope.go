package gateway

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// splitBatch returns the messages of a JSON-RPC batch, or else the one message.
func splitBatch(text jsonvalue.Raw) (messages []jsonvalue.Raw, batch bool, err error) {
	if text.Kind() != '[' {
		return []jsonvalue.Raw{text}, false, nil
	}
	if err := json.Unmarshal(text, &messages, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, true, notJSON(err)
	}
	if len(messages) == 0 || len(messages) > maxBatch {
		return nil, true, fmt.Errorf("a batch holds 1 to %d messages", maxBatch)
	}
	return messages, true, nil
}

const maxBatch = 100

// checkEnvelope refuses a message that could be read in two ways. The SDK uses the last of two equal keys, whereas a proxy
// in front may have used the first. Arguments are not checked here, so that the engine refuses them and records the call.
func checkEnvelope(message jsonvalue.Raw) error {
	return members(message, func(name string, value jsonvalue.Raw) error {
		if name != "params" || value.Kind() != '{' {
			return checkMember(name, value)
		}
		return members(value, func(name string, value jsonvalue.Raw) error {
			if name == "arguments" {
				return nil
			}
			return checkMember(name, value)
		})
	})
}

func checkMember(name string, value jsonvalue.Raw) error {
	if !value.IsValid() {
		return fmt.Errorf("%.60q holds a key twice, or text that is not UTF-8", name)
	}
	return nil
}

// rpcRefusal is the JSON-RPC error for a message that the SDK never saw. It
// carries the message's id if that can be read, so that the client stops waiting.
func rpcRefusal(message jsonvalue.Raw, cause error) jsonvalue.Raw {
	var head struct {
		ID jsonvalue.Raw `json:"id"`
	}
	code := jsonrpc.CodeInvalidRequest
	err := json.Unmarshal(message, &head, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax && len(message) > 0 {
		code = jsonrpc.CodeParseError
	}
	if kind := head.ID.Kind(); kind != '"' && kind != '0' || !utf8.Valid(head.ID) {
		head.ID = jsonvalue.Raw("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, head.ID, code, jsonvalue.Quote(cause.Error()))
}
