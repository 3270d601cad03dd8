package cli

import (
	"context"
	"os"

	"github.com/dogwood-cli/dogwood/internal/gateway"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// approvalQueue is a gateway's client, or a workspace's state.
type approvalQueue interface {
	Approvals(ctx context.Context) (gateway.Queue, error)
	AnswerApproval(ctx context.Context, id string, approve bool, reason string) (*runtime.Approval, error)
}

// openApprovals returns the queue in the workspace's state, which its hooks and gateways share. It returns a
// gateway's client instead if --server or a token is given, if the workspace has no state, or if it has auth.jwt,
// since then only the gateway knows who may approve.
func (a *app) openApprovals(server string, named bool) (_ approvalQueue, done func(), err error) {
	token := os.Getenv("DOGWOOD_TOKEN")
	if !named && token == "" {
		dir, chosen, err := a.settings()
		if err != nil {
			return nil, nil, err
		}
		file, err := state.File(chosen.State, dir)
		if _, missing := os.Stat(file); err == nil && chosen.Auth.JWT == nil && (missing == nil || workspace.IsRoot(dir) && file == "") {
			store, err := state.Open(chosen.State, dir)
			if err != nil {
				return nil, nil, err
			}
			return storedApprovals{runtime.New(nil, runtime.Options{Store: store})}, func() { _ = store.Close() }, nil
		}
	}
	client, err := gateway.NewClient(server, token)
	return client, func() {}, err
}

// storedApprovals answers approvals directly in the state. It checks no identity, because whoever can open the state
// could change it anyway.
type storedApprovals struct{ engine *runtime.Engine }

func (s storedApprovals) Approvals(ctx context.Context) (gateway.Queue, error) {
	approvals, err := s.engine.Approvals(ctx, runtime.Approver{Local: true})
	return gateway.Queue{Approvals: approvals}, err
}

func (s storedApprovals) AnswerApproval(ctx context.Context, id string, approve bool, reason string) (*runtime.Approval, error) {
	return s.engine.AnswerApproval(ctx, runtime.Approver{Local: true}, id, approve, reason)
}
