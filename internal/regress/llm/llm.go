// Package llm asks a language model for one reply, through its provider's SDK.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Request is all that a model sees.
type Request struct {
	System   string
	Tools    []*contract.Contract
	Messages []Message
}

// Message is a user's turn, or a reply with the results of its calls.
type Message struct {
	User    string
	Reply   *Reply
	Results []Result // one for each of the reply's calls
}

// Reply is one step of a model. Cassettes store it.
type Reply struct {
	Text   string `json:"text,omitzero"`
	Calls  []Call `json:"calls,omitempty"`
	CutOff bool   `json:"cut_off,omitzero"` // it ran into a limit on tokens

	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	LatencyMS    int64 `json:"latency_ms"`

	// thinking holds the signed blocks that Anthropic wants back with the results.
	thinking []jsonvalue.Raw
}

// Call is a tool call as the model wrote it.
type Call struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // not always JSON
}

// Result is what the model is told of a call.
type Result struct {
	Text    string
	IsError bool
}

// Client asks one model. It is safe for concurrent use.
type Client struct {
	model   settings.Model
	key     string
	keyFrom string
	send    func(context.Context, *Request) (*Reply, error)
}

// New makes a client. It takes nothing from the environment but the key, and a
// base_url gets one only if the settings name it.
func New(model settings.Model) (*Client, error) {
	c := &Client{model: model, keyFrom: model.APIKeyEnv}
	if model.BaseURL == "" {
		c.keyFrom = cmp.Or(c.keyFrom, strings.ToUpper(model.Provider)+"_API_KEY")
	} else {
		var err error
		if model.BaseURL, err = settings.ExpandVariables(model.BaseURL); err == nil {
			_, err = settings.ParseServerURL(model.BaseURL, "http", "https")
		}
		if err != nil {
			return nil, fmt.Errorf("model %s: base_url: %w", model.Name, err)
		}
	}
	if c.key = strings.TrimSpace(os.Getenv(c.keyFrom)); c.key == "" && model.BaseURL == "" {
		return nil, fmt.Errorf("model %s needs a key: set %s, or use --offline", model.Name, c.keyFrom)
	}
	// A redirect could take the key to another host.
	web := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if model.Provider == settings.Anthropic {
		c.send = newAnthropic(model, c.key, web)
	} else {
		c.send = newOpenAI(model, c.key, web)
	}
	return c, nil
}

// Reply gets the model's next step. The SDKs retry 429s, 5xx and lost
// connections, so any error is the provider's failure and not the model's answer.
func (c *Client) Reply(ctx context.Context, request *Request) (*Reply, error) {
	started := time.Now()
	reply, err := c.send(ctx, request)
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
		reply.Calls[i] = Call{strings.ToValidUTF8(call.Tool, "\uFFFD"), strings.ToValidUTF8(call.Arguments, "\uFFFD")}
	}
	return reply, nil
}

// statusError is an answer with an error status.
type statusError struct {
	status int
	body   string
}

// failureOf prefers what the server said to an SDK's error, which drops a body of any shape but its own.
func failureOf(response *http.Response, err error) error {
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		return err
	}
	body, _ := io.ReadAll(response.Body) // The SDK has read it, and the status is enough without it.
	return &statusError{response.StatusCode, string(body)}
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the provider answered %d %s: %s", e.status, http.StatusText(e.status), strings.Join(strings.Fields(e.body), " ")), ": ")
}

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

// callID stands in for the provider's ids, which differ on each run and are
// sometimes missing or reused. Nine letters and digits suit the strictest API.
func callID(message, call int) string { return fmt.Sprintf("c%04d%04d", message, call) }

// echoed returns a call's arguments for the history, where servers refuse
// anything but an object.
func (c Call) echoed() jsonvalue.Raw {
	if strings.TrimSpace(c.Arguments) == "" {
		return jsonvalue.Raw("{}")
	}
	if raw := jsonvalue.Raw(c.Arguments); raw.IsValid() && raw.Kind() == '{' {
		return raw
	}
	return jsonvalue.Encode(jsonvalue.Object{"invalid_json": c.Arguments})
}
