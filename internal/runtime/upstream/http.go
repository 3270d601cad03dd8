package upstream

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// httpDriver sends each call as one HTTP request.
type httpDriver struct {
	*endpoint
	health string
}

func (d *httpDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	request, err := d.requestFor(call)
	if err != nil {
		return runtime.Reply{}, err
	}
	response, err := d.send(ctx, request)
	if err != nil {
		return runtime.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return runtime.Reply{}, statusError(response)
	}
	body, err := readBody(response)
	if err != nil {
		return runtime.Reply{}, err
	}
	return replyFrom(response, body)
}

func (d *httpDriver) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	request, err := d.request(http.MethodGet, nil)
	if err != nil {
		return err
	}
	if d.health == "" {
		return d.checkPort(ctx, request)
	}
	health, err := settings.ExpandVariables(d.health)
	if err != nil {
		return err
	}
	// The path resolves as a link would: /healthz is at the host's root, and healthz is under the URL.
	if request.URL, err = request.URL.JoinPath("/").Parse(health); err != nil {
		return fmt.Errorf("health is not a path: %w", err)
	}
	send := d.send
	if d.tokens.PerUser() {
		send = d.sendWithRedirects // A check has no caller, and so no token.
	}
	response, err := send(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorText) // so that the connection is used again
	if response.StatusCode >= 400 {
		return fmt.Errorf("%s answered %s", d.health, response.Status)
	}
	return nil
}

// checkPort checks that the port is open. No request is known to be safe for a service that has no health path.
func (d *httpDriver) checkPort(ctx context.Context, request *http.Request) error {
	if proxy, err := d.transport.Proxy(request); proxy != nil || err != nil {
		return err
	}
	port := cmp.Or(request.URL.Port(), request.URL.Scheme)
	conn, err := d.transport.DialContext(ctx, "tcp", net.JoinHostPort(request.URL.Hostname(), port))
	if err != nil {
		return err
	}
	return conn.Close()
}
