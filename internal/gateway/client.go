package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Client lists and answers a running gateway's approvals.
type Client struct{ server, token string }

// NewClient makes a client. Without a token it uses the local approver token, but only for a server on this machine.
func NewClient(server, token string) (*Client, error) {
	if !strings.Contains(server, "://") && identity.IsLoopback(server) {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the server %q is not an http or https URL", server)
	}
	if token = strings.TrimSpace(token); token == "" {
		if !identity.IsLoopback(u.Host) {
			return nil, fmt.Errorf("set DOGWOOD_TOKEN to your token for %s", u.Host)
		}
		if token, _, err = identity.ApproverToken(); err != nil {
			return nil, err
		}
	}
	return &Client{server: strings.TrimRight(server, "/"), token: token}, nil
}

// Approvals returns the calls that wait for this approver.
func (c *Client) Approvals(ctx context.Context) (Queue, error) {
	var queue Queue
	err := c.send(ctx, http.MethodGet, "/v1/approvals", nil, &queue)
	if err == nil && queue.Approvals == nil {
		err = fmt.Errorf("%s did not answer as a Dogwood gateway", c.server)
	}
	return queue, err
}

// AnswerApproval approves or rejects one call.
func (c *Client) AnswerApproval(ctx context.Context, id string, approve bool, reason string) (*runtime.Approval, error) {
	path := "/v1/approvals/" + url.PathEscape(id) + "/reject"
	if approve {
		path = "/v1/approvals/" + url.PathEscape(id) + "/approve"
	}
	approval := new(runtime.Approval)
	err := c.send(ctx, http.MethodPost, path, jsonvalue.Encode(jsonvalue.Object{"reason": reason}), approval)
	if err == nil && approval.ID != id {
		err = fmt.Errorf("%s did not answer as a Dogwood gateway", c.server)
	}
	return approval, err
}

func (c *Client) send(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("reach the gateway at %s: %w; start dogwood serve, or set --server", c.server, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		if err := json.UnmarshalRead(response.Body, into); err != nil {
			return fmt.Errorf("read the answer of %s: %w", c.server, err)
		}
		return nil
	}
	var refusal answer
	_ = json.UnmarshalRead(response.Body, &refusal) // If the body is a proxy's error page, only the status is reported.
	if response.StatusCode == http.StatusUnauthorized {
		refusal.Message += " Set DOGWOOD_TOKEN."
	}
	return fmt.Errorf("%s answered %s. %s", c.server, response.Status, refusal.Message)
}
