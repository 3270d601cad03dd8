// Package llm asks a language model for one reply, over its provider's HTTP API.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

type object = map[string]any

// api is what differs between providers.
type api struct {
	baseURL, path string
	keyVariable   string
	headers       map[string]string
	// request leaves out the model's name, the temperature and the tools, which all send alike.
	request func(model settings.Model, system string, messages []Message) object
	reply   func(answer []byte) (*Reply, error)
}

var apis = map[string]*api{settings.OpenAI: &chatAPI, settings.OpenAIResponses: &responsesAPI, settings.Anthropic: &anthropicAPI}

// Client asks one model. It is safe for concurrent use.
type Client struct {
	model   settings.Model
	api     *api
	url     string
	key     string
	keyFrom string
}

// New makes a client. The provider's usual key variable is read only for the provider's own address. A model with a
// base_url is sent a key only if its settings name one.
func New(model settings.Model) (*Client, error) {
	c := &Client{model: model, api: apis[model.Provider], keyFrom: model.APIKeyEnv}
	if model.BaseURL == "" {
		c.keyFrom = cmp.Or(c.keyFrom, c.api.keyVariable)
	}
	var base *url.URL
	address, err := settings.ExpandVariables(cmp.Or(model.BaseURL, c.api.baseURL))
	if err == nil {
		base, err = settings.ParseServerURL(address, "http", "https")
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: base_url: %w", model.Name, err)
	}
	c.url = base.JoinPath(c.api.path).String()
	if c.key = strings.TrimSpace(os.Getenv(c.keyFrom)); c.key == "" && model.BaseURL == "" {
		return nil, fmt.Errorf("model %s needs a key: set %s, or use --offline", model.Name, c.keyFrom)
	}
	return c, nil
}

// Reply gets the model's next step. Any error is the provider's failure, and not the model's answer.
func (c *Client) Reply(ctx context.Context, request *Request) (*Reply, error) {
	started := time.Now()
	reply, err := c.ask(ctx, request)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("model %s: %s", c.model.Name, c.explain(err))
	}
	reply.LatencyMS = time.Since(started).Milliseconds()
	reply.InputTokens, reply.OutputTokens = max(0, reply.InputTokens), max(0, reply.OutputTokens)
	// A cassette must give back exactly what the live run saw.
	reply.Text = strings.ToValidUTF8(reply.Text, "\uFFFD")
	for i, call := range reply.Calls {
		reply.Calls[i].Arguments = strings.ToValidUTF8(call.Arguments, "\uFFFD")
	}
	return reply, nil
}

func (c *Client) ask(ctx context.Context, request *Request) (*Reply, error) {
	fields := c.api.request(c.model, request.System, request.conversation())
	if fields["model"] = c.model.Model; c.model.Temperature != nil {
		fields["temperature"] = *c.model.Temperature
	}
	if len(request.Tools) > 0 {
		tools, err := export.Tools(c.model.Provider, request.Tools)
		if err != nil {
			return nil, err
		}
		fields["tools"] = tools
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	answer, err := c.post(ctx, body)
	if err != nil {
		return nil, err
	}
	return c.api.reply(answer)
}

// noReply is the error for a response body that holds no reply. Some proxies report a failure with status 200.
func noReply(answer []byte) error {
	return fmt.Errorf("the provider's answer holds no reply: %s", strings.Join(strings.Fields(string(answer)), " "))
}

func stopped(reason string) error { return fmt.Errorf("the provider stopped the reply: %s", reason) }

func (c *Client) explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no reply within %s; raise the model's timeout, or lower --parallel", c.model.Timeout)
	}
	text := err.Error()
	if failure, ok := errors.AsType[*url.Error](err); ok {
		text = "cannot reach the provider: " + failure.Err.Error() // The URL may hold a password.
	}
	if c.key != "" {
		text = strings.ReplaceAll(text, c.key, "***")
	}
	text = fmt.Sprintf("%.500s", text)
	if failure, ok := errors.AsType[*statusError](err); ok && failure.status == http.StatusUnauthorized && c.key == "" {
		text += "; no key was sent: set " + cmp.Or(c.keyFrom, "api_key_env")
	}
	return text
}

// setIf adds a field unless its value is the zero one.
func setIf[T comparable](fields object, name string, value T) {
	var zero T
	if value != zero {
		fields[name] = value
	}
}
