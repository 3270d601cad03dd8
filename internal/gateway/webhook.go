package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Bounds on the webhook, which must cost the gateway little when its receiver is down.
const (
	webhookBacklog = 256
	webhookTries   = 3
	webhookTimeout = 5 * time.Second // for one try
	webhookDrain   = 3 * time.Second // at shutdown, for all that is left
)

// announcement is an approval without its arguments, in a form that Slack's incoming webhooks take.
type announcement struct {
	Text  string `json:"text"`
	Parse string `json:"parse"` // "none": Slack makes no links or mentions of its own

	Event       string    `json:"event"`
	ApprovalID  string    `json:"approval_id"`
	ToolName    string    `json:"tool_name"`
	ToolVersion string    `json:"tool_version"`
	AgentID     string    `json:"agent_id"`
	UserID      string    `json:"user_id"`
	TenantID    string    `json:"tenant_id"`
	TraceID     string    `json:"trace_id"`
	Reason      string    `json:"reason"`
	By          string    `json:"by"`
	ExpiresAt   time.Time `json:"expires_at"`
	URL         string    `json:"url,omitzero"`
}

func announce(a *runtime.Approval, page string) announcement {
	where := "Run `dogwood approvals list` to see it."
	if page != "" {
		where = "<" + slackEscapes.Replace(page) + "|Review it>"
	}
	return announcement{
		Text: fmt.Sprintf("%s waits for approval until %s: agent %s asks for user %s. %s",
			slackCode(a.ToolName), a.ExpiresAt.UTC().Format("2006-01-02 15:04 MST"), slackCode(a.AgentID), slackCode(a.UserID), where),
		Parse: "none", Event: "approval.requested", ApprovalID: a.ID, ToolName: a.ToolName, ToolVersion: a.ToolVersion,
		AgentID: a.AgentID, UserID: a.UserID, TenantID: a.TenantID, TraceID: a.TraceID,
		Reason: a.Reason, By: a.By, ExpiresAt: a.ExpiresAt, URL: page,
	}
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", `\x60`)

// slackCode formats a name as Slack inline code that the name cannot break out of. Invisible characters are written as escapes.
func slackCode(name string) string {
	if name == "" {
		return "(none)"
	}
	quoted := strconv.Quote(name)
	return "`" + slackEscapes.Replace(quoted[1:len(quoted)-1]) + "`"
}

// webhook posts announcements in the background.
type webhook struct {
	log   *slog.Logger
	count func(delivered bool)

	places  chan struct{} // a semaphore that counts the announcements in progress
	sending sync.WaitGroup
	open    context.Context
	shut    context.CancelFunc
}

// A redirect would send the announcement where the settings did not say.
var webhookClient = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxConnsPerHost: 8, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       webhookTimeout,
}

func newWebhook(log *slog.Logger, count func(delivered bool)) *webhook {
	w := &webhook{log: log, count: count, places: make(chan struct{}, webhookBacklog)}
	w.open, w.shut = context.WithCancel(context.Background())
	return w
}

// send posts an announcement in the background. It never blocks.
func (w *webhook) send(to settings.Webhook, news announcement) {
	finish := func(err error) {
		if err != nil {
			w.log.Warn("approvals.webhook was not told of an approval", "approval_id", news.ApprovalID, "error", err)
		}
		w.count(err == nil)
	}
	select {
	case w.places <- struct{}{}:
		w.sending.Go(func() {
			finish(w.deliver(to, news))
			<-w.places
		})
	default:
		finish(fmt.Errorf("%d others are under way", webhookBacklog))
	}
}

func (w *webhook) deliver(to settings.Webhook, news announcement) error {
	address, err := to.Address()
	if err != nil {
		return err
	}
	body, err := json.Marshal(news)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(w.open, func() (struct{}, error) { return struct{}{}, post(w.open, address, body) }, backoff.WithMaxTries(webhookTries))
	return err
}

func post(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header["Content-Type"] = jsonType
		response, err = webhookClient.Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The wrapper would add the URL, whose path is often the secret.
	} else if err != nil {
		return err
	}
	_ = response.Body.Close()
	status := response.StatusCode
	if status < 300 {
		return nil
	}
	err = fmt.Errorf("it answered %d", status)
	if status != http.StatusTooManyRequests && status < 500 {
		return backoff.Permanent(err)
	}
	if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
		return errors.Join(err, backoff.RetryAfter(min(seconds, 30)))
	}
	return err
}

func (w *webhook) close() {
	defer time.AfterFunc(webhookDrain, w.shut).Stop()
	w.sending.Wait()
	w.shut()
}
