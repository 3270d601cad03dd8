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

// screen is the output stage for what an upstream says beside its results. It returns
// the value masked, or false if it is withheld.
type screen func(jsonvalue.Raw) (jsonvalue.Raw, bool)

// keys screens the values that hold an upstream's own words. The rest is the protocol's,
// which a field's mask could only break.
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

// screenOf is for what belongs to no call. It is screened as the upstream's resources are.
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
