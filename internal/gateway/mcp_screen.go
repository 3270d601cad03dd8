package gateway

import (
	"cmp"
	"errors"
	"maps"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// screen applies the output stage to what an upstream sends outside a result, such as a log message.
// It returns the masked value, or false if the value is withheld.
type screen func(jsonvalue.Raw) (jsonvalue.Raw, bool)

// keys screens the named fields, which hold text that the upstream wrote.
// The other fields belong to the protocol, and masking them would only break it.
func (s screen) keys(message fields, names ...string) (fields, bool) {
	message = maps.Clone(message)
	for _, name := range names {
		if value, ok := message[name]; ok {
			if message[name], ok = s(value); !ok {
				return nil, false
			}
		}
	}
	return message, true
}

// screenOf returns the screen for an upstream's messages that belong to no call. They get the same masks as the upstream's resources.
func (m *mcpServer) screenOf(from *sender, name string) screen {
	return m.screenCall(&decide.Call{Caller: from.Caller, Tool: contract.BuiltInName(name, contract.ReadResource)})
}

func (m *mcpServer) screenCall(call *decide.Call) screen {
	enforced := m.Engine.Screen(call)
	return func(value jsonvalue.Raw) (jsonvalue.Raw, bool) {
		if m.observing() {
			return value, true
		}
		return enforced(value)
	}
}

func (m *mcpServer) screenError(from *sender, name string, err error) error {
	refusal, ok := errors.AsType[*upstream.RPCError](err)
	if !ok {
		return err
	}
	said, _ := m.screenOf(from, name)(jsonvalue.Quote(refusal.Message))
	message, _ := jsonvalue.Unquote(said)
	return &upstream.RPCError{Code: refusal.Code, Message: cmp.Or(message, "The server's error was withheld.")}
}
