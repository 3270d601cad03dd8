package gateway

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestTheWebhookIsToldOnceWithNoArgumentsAndInertNames(t *testing.T) {
	var bodies collected[string]
	answered := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-answered // A call that waited for the webhook would never get its answer.
		body, _ := io.ReadAll(r.Body)
		bodies.add(string(body))
	}))
	defer receiver.Close()
	t.Setenv("HOOK", receiver.URL)
	s := serveShop(t, `approvals: {webhook: "${HOOK}"}`)
	var asked answer
	for range 2 {
		asked = s.invoke("payout", `{"note":"SECRET","id_card":"SECRET"}`, "X-Dogwood-User", "` <!channel> <a|b> &\u202e")
	}
	close(answered)
	s.stop()

	var got announcement
	if sent := bodies.all(); len(sent) != 1 || strings.Contains(sent[0], "SECRET") || json.Unmarshal([]byte(sent[0]), &got) != nil {
		t.Fatalf("got %q", sent)
	}
	want := "asks for user `\\x60 &lt;!channel&gt; &lt;a|b&gt; &amp;\\u202e`. <" + s.url + "/approvals|Review it>"
	if got.ApprovalID != asked.ApprovalID || !strings.HasSuffix(got.Text, want) {
		t.Errorf("got %+v, want a text that ends with %s", got, want)
	}
}

func TestTheWebhookRetriesOnlyWhatMayPass(t *testing.T) {
	for name, test := range map[string]struct {
		statuses  []int // one for each request that is expected
		delivered bool
	}{
		"after a failure":     {[]int{503, 204}, true},
		"three tries at most": {[]int{429, 500, 500}, false},
		"not after a refusal": {[]int{404}, false},
		"no redirect":         {[]int{307}, false},
		"a broken connection": {[]int{0, 0, 0}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				status := test.statuses[min(int(requests.Add(1)), len(test.statuses))-1]
				if status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			}))
			defer receiver.Close()
			var log strings.Builder
			var outcomes []bool
			hook := newWebhook(slog.New(slog.NewTextHandler(&log, nil)), func(delivered bool) { outcomes = append(outcomes, delivered) })
			hook.send(settings.Webhook{URL: receiver.URL + "/SECRET"}, announcement{})
			hook.sending.Wait()
			hook.close()
			if int(requests.Load()) != len(test.statuses) || !slices.Equal(outcomes, []bool{test.delivered}) {
				t.Errorf("%d requests; delivered: %v", requests.Load(), outcomes)
			}
			if strings.Contains(log.String(), "SECRET") || test.delivered != (log.Len() == 0) {
				t.Errorf("the log: %q", log.String())
			}
		})
	}
}
