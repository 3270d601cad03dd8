package gateway

import (
	"context"
	"math"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// relayProgress passes a tool's progress to a client that asked for it. The client
// has had the last notice when finish returns, since none may follow the result.
func relayProgress(ctx context.Context, request *mcp.CallToolRequest) (report decide.Progress, finish func()) {
	token := request.Params.GetProgressToken()
	switch token.(type) {
	case string, float64:
	default:
		return nil, func() {}
	}
	notices, stop, stopped := make(chan *mcp.ProgressNotificationParams, 16), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		last := math.Inf(-1)
		send := func(notice *mcp.ProgressNotificationParams) {
			if notice.Progress > last && ctx.Err() == nil { // It must grow, and a retry starts again.
				last = notice.Progress
				_ = request.Session.NotifyProgress(ctx, notice) // The call goes on without it.
			}
		}
		for {
			select {
			case notice := <-notices:
				send(notice)
			case <-stop:
				for range len(notices) {
					send(<-notices)
				}
				return
			}
		}
	}()
	report = func(done, total float64) {
		select {
		case notices <- &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: total}:
		default: // A slow client loses notices, and holds up no upstream.
		}
	}
	return report, func() {
		close(stop)
		<-stopped
	}
}
