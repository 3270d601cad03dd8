package upstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// httpDriver makes one HTTP request of each call.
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
	result, err := resultOf(body, mediaType(response))
	return runtime.Reply{Result: result}, err
}

// resultOf makes JSON of a body. An object or a list stays JSON however it is
// labelled, so that masks find its fields. What claims to be JSON and is not is
// refused for the same reason.
func resultOf(body []byte, mediaType string) (jsonvalue.Raw, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	text := bytes.TrimSpace(body)
	if len(text) == 0 {
		return jsonvalue.Raw("null"), nil
	}
	labelled := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if labelled || text[0] == '{' || text[0] == '[' {
		if result := jsonvalue.Raw(text); jsonvalue.Compact(&result) {
			return result, nil
		}
	}
	if labelled {
		return nil, errNotJSON
	}
	return jsonvalue.Quote(string(body)), nil
}

func (d *httpDriver) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	request, err := d.request(http.MethodGet, nil)
	if err != nil {
		return err
	}
	if d.health == "" {
		return d.knock(ctx, request)
	}
	health, err := settings.ExpandVariables(d.health)
	if err != nil {
		return err
	}
	// As in a link: /healthz is at the host's root, and healthz is under the URL.
	if request.URL, err = request.URL.JoinPath("/").Parse(health); err != nil {
		return fmt.Errorf("health is not a path: %w", err)
	}
	response, err := d.send(ctx, request)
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

// knock checks that the port is open, which is all that is safe to ask of a
// service that names no health path.
func (d *httpDriver) knock(ctx context.Context, request *http.Request) error {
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
