package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestWhatChangedInTheStatelessRevision(t *testing.T) {
	t.Parallel()
	for _, stateless := range []bool{true, false} {
		var cancellations, lists atomic.Int64
		ctx, hangUp := context.WithCancel(t.Context())
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			var request struct {
				ID     json.RawMessage
				Method string
				Params struct {
					Name      string
					Cursor    *string
					Arguments json.RawMessage
				}
			}
			_ = json.NewDecoder(r.Body).Decode(&request)
			w.Header().Set("Content-Type", "application/json")
			answer := func(text string) { _, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, text) }
			switch {
			case request.Method == "notifications/cancelled":
				cancellations.Add(1)
			case request.Method == "initialize" && stateless:
				answer(`"error":{"code":-32601}`)
			case request.Method == "tools/list" && request.Params.Cursor == nil:
				lists.Add(1)
				answer(`"result":{"tools":[{"name":"a"}],"nextCursor":""}`)
			case request.Method == "tools/list":
				answer(`"result":{"tools":[{"name":"b"}]}`)
			case request.Method != "tools/call":
				answer(`"result":{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"]}`)
			case request.Params.Name == "error":
				w.WriteHeader(http.StatusBadRequest)
				answer(`"error":` + string(request.Params.Arguments))
			case request.Params.Name == "wait":
				hangUp()
				<-r.Context().Done()
			default:
				answer(fmt.Sprintf(`"result":{"structuredContent":%q}`, r.Header.Get("Mcp-Name")))
			}
		})
		settings := settings.Upstream{Name: "up", MCP: &settings.MCPUpstream{URL: server.URL}}
		pages, name, reach, told := 1, `""`, runtime.Failed, int64(1)
		if stateless {
			pages, name, reach, told = 2, `"=?base64?5p+l6K+i?="`, runtime.Refused, 0
		}
		tools, err := ListTools(t.Context(), "", settings)
		noError(t, err)
		equal(t, len(tools), pages)

		r := startRig(t, settings)
		_, err = r.Call(ctx, invocation(writeTool("wait"), `{}`))
		equal(t, fmt.Sprint(err), "The call ended before the tool answered.")
		equal(t, r.succeeds(writeTool("查询"), `{}`), name)
		listed, since := lists.Load(), time.Now()
		for _, code := range []int{codeHeaderMismatch, codeNoCapability, codeNoRevision} {
			r.fails(writeTool("error"), fmt.Sprintf(`{"code":%d,"message":"unread"}`, code), reach, "unread")
		}
		if stateless {
			eventually(t, "the tools are listed again", func() bool { return lists.Load() > listed })
			equal(t, time.Since(since) < listEvery, true)
		}
		eventually(t, "only a server with sessions is told of the cancellation", func() bool { return cancellations.Load() == told })
	}
}
