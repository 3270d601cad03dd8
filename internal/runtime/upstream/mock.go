package upstream

import (
	"context"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Mocks is a backend that answers from the contracts' mocks.
type Mocks struct{}

// Available implements runtime.Backend.
func (Mocks) Available(*contract.Contract) error { return nil }

// Call implements runtime.Backend. A call that no mock matches fails, since any
// answer would be made up.
func (Mocks) Call(_ context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	if mock := call.Mock(); mock != nil {
		return runtime.MockReply(mock)
	}
	return runtime.Reply{}, &runtime.ToolError{Reach: runtime.Refused, Type: runtime.UnknownError, Message: "no mock in the contract matches this call"}
}
