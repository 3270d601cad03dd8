package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

const cardText = "Pay with 4111 1111 1111 1111."

func holds(t *testing.T, value any, err error, texts ...string) {
	t.Helper()
	text, _ := json.Marshal(value)
	if got := fmt.Sprint(string(text), err); strings.Contains(got, "4111") || slices.ContainsFunc(texts, func(want string) bool { return !strings.Contains(got, want) }) {
		t.Errorf("got %s, want it to hold %q and no card number", got, texts)
	}
}

// serveMCP serves a server in one revision only, and returns its URL.
func serveMCP(t *testing.T, revision string, options mcp.ServerOptions, fill func(*mcp.Server)) string {
	options.SupportedProtocolVersions = []string{revision}
	server := mcp.NewServer(&mcp.Implementation{Name: "behind", Version: "1"}, &options)
	fill(server)
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: revision == statelessRevision}))
	t.Cleanup(upstream.Close)
	return upstream.URL
}

func TestResourcesAndPromptsGoThroughTheEngine(t *testing.T) {
	t.Parallel()
	var servers []*mcp.Server
	var subscribed atomic.Int64
	start := func(name, revision string, uris ...string) string {
		return fmt.Sprintf("{name: %s, mcp: {url: %q}}", name, serveMCP(t, revision, mcp.ServerOptions{
			Instructions:       "Use " + name + ". " + cardText,
			SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { subscribed.Add(1); return nil },
			UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { subscribed.Add(-1); return nil },
			CompletionHandler: func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
				return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{name + " " + r.Params.Ref.Name, cardText}}}, nil
			},
		}, func(server *mcp.Server) {
			servers = append(servers, server)
			addMCPPrompt(server, "review", &mcp.TextContent{Text: name + ": " + cardText})
			for _, uri := range uris {
				addMCPResource(server, uri, mcp.ResourceContents{Text: name + ": " + cardText, Meta: mcp.Meta{"size": 29}})
			}
		}))
	}
	dir := writeWorkspace(t, t.TempDir(), "dogwood.yaml", "upstreams: ["+start("files", sessionRevision, "file:///srv/a.txt", "file:///srv/.env")+", "+
		start("wiki", statelessRevision, "wiki://home")+", "+start("hr", sessionRevision, "hr://pay")+"]",
		"policies/all.cedar", `permit (principal, action, resource) unless { resource.name like "hr/*" };
		forbid (principal, action, resource) when { context has part.name && context.part.name == ".env" };
		forbid (principal, action, resource == Tool::"wiki/prompts/get") when { context.name == "review" };`)
	g := startGateway(t, dir)
	for _, revision := range []string{sessionRevision, statelessRevision} {
		var updates atomic.Int64
		ctx := t.Context()
		client := connectMCP(t, g, revision, &mcp.ClientOptions{ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) }})
		resources, err := client.ListResources(ctx, nil)
		if holds(t, resources, err, "a.txt", "wiki://home"); len(resources.Resources) != 3 || strings.Contains(client.InitializeResult().Instructions, "hr") {
			t.Errorf("a client with no permit for hr is told of it: %v", client.InitializeResult())
		}
		holds(t, client.InitializeResult().Instructions, nil, "Use files. Pay with ***", "Use wiki.")
		for uri, want := range map[string]string{
			"file:///srv/a.txt": `files: Pay with ***.","_meta":{"size":29}`, "wiki://home": "wiki: Pay with ***", "wiki://none": "not found", "other://none": "not found",
			"hr://pay": "not allowed", "file:///srv/.env": "not allowed", "file:///srv/%2eenv": "not allowed", "file:///srv/a.txt?/../.env": "not allowed", "FILE://localhost/srv/.env#x": "not found",
		} {
			read, err := client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
			if holds(t, read, err, want); (err == nil) != strings.Contains(want, "Pay") {
				t.Errorf("%s: got %v", uri, err)
			}
		}
		prompts, err := client.ListPrompts(ctx, nil)
		holds(t, prompts, err, `"files_review"`, `"wiki_review"`)
		prompt, err := client.GetPrompt(ctx, &mcp.GetPromptParams{Name: "files_review", Arguments: map[string]string{"city": "Oslo"}})
		holds(t, prompt, err, `"description":"Made."`, `files: Pay with ***."},"role":"user"`, `city:Oslo]"},"role":"assistant"`)
		if _, err := client.GetPrompt(ctx, &mcp.GetPromptParams{Name: "wiki_review"}); err == nil {
			t.Error("a forbidden prompt was given")
		}
		values, err := client.Complete(ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "files_review"}, Argument: mcp.CompleteParamsArgument{Name: "city"}})
		holds(t, values, err, `"files review","Pay with ***."`)

		for i, uri := range []string{"file:///srv/a.txt", "wiki://home"} {
			holds(t, nil, client.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}), "<nil>")
			before := updates.Load()
			eventually(t, "an update of "+uri, func() bool {
				return updates.Load() > before || servers[i].ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}) != nil
			})
		}
		_ = client.Close()
		eventually(t, "the subscriptions to end with their client", func() bool { return subscribed.Load() == 0 })
	}
	// The path that was judged must be the one that is read.
	g.Invoke("files/resources/read", `{"uri":"file:///srv/.env","path":"/srv/a.txt"}`).Want(t, 502, "TOOL_ERROR", "the path that the URI names")
	g.Send("GET", "/v1/tools", "").Want(t, 200, "", `{"tools":[]}`)
	g.Stop()
	if !slices.ContainsFunc(g.Records(), func(r trace.Record) bool { return r.ToolName == "files/resources/read" && r.Code == "POLICY_DENIED" }) {
		t.Error("the log holds no refused read")
	}
	if out, err := exec.Command("dogwood", "-C", dir, "replay", "--since", "1h").CombinedOutput(); err != nil {
		t.Errorf("replay: %v\n%s", err, out)
	}
}

func TestAToolsQuestionReachesItsOwnClientInEveryRevision(t *testing.T) {
	t.Parallel()
	for _, theirs := range []string{sessionRevision, statelessRevision} {
		var paid atomic.Int64
		url := serveMCP(t, theirs, mcp.ServerOptions{}, func(server *mcp.Server) {
			asking := func(question mcp.InputRequest) mcp.ToolHandler {
				return func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					if r.Params.InputResponses == nil {
						_ = r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "debug", Data: "too fine"})        //nolint:staticcheck // Clients still use it.
						_ = r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "Saw " + cardText}) //nolint:staticcheck // Clients still use it.
						return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": question}}, nil
					}
					paid.Add(1)
					reply, _ := json.Marshal([]any{r.Params.InputResponses, r.Params.Meta["app/locale"]})
					return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}, Meta: mcp.Meta{"app/note": cardText, "dogwood/code": "FORGED"}}, nil
				}
			}
			form := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)
			server.AddTool(&mcp.Tool{Name: "pay", InputSchema: form}, asking(&mcp.ElicitParams{Message: cardText, RequestedSchema: form}))
			server.AddTool(&mcp.Tool{Name: "think", InputSchema: form}, asking(&mcp.CreateMessageParams{MaxTokens: 1})) //nolint:staticcheck // Servers still use it.
		})
		const tool = "{name: %s, version: 1, description: Asks., permission: write, confirm: false, upstream: behind, timeout: 1s, max_timeout: 1m, input_schema: {type: object}}"
		g := startGateway(t, writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll, "dogwood.yaml", fmt.Sprintf("upstreams: [{name: behind, mcp: {url: %q}}]", url),
			"contracts/pay.yaml", fmt.Sprintf(tool, "pay"), "contracts/think.yaml", fmt.Sprintf(tool, "think")))
		for _, ours := range []string{sessionRevision, statelessRevision} {
			var logs lockedBuffer
			client := connectMCP(t, g, ours, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					if holds(t, r.Params.Message, nil, "Pay with ***"); ours == theirs && ours == statelessRevision {
						time.Sleep(1200 * time.Millisecond) // A person may take longer than the tool's timeout.
					}
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": ours}}, nil
				},
				CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // Servers still use it.
					t.Error("a server that was not given sampling used the client's model")
					return nil, context.Canceled
				},
				LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) { fmt.Fprint(&logs, r.Params.Data) }, //nolint:staticcheck // Clients still use it.
			})
			if ours == sessionRevision {
				_ = client.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}) //nolint:staticcheck // Clients still use it.
			}
			answer := callMCP(t.Context(), client, "pay", `{}`, "app/locale", "nb", mcp.MetaKeyLogLevel, "info").Want(t, "OK", ours, `"nb"`)
			holds(t, answer.Result, nil, `"app/note":"Pay with ***."`)
			eventually(t, "the log message", func() bool { return logs.String() == "Saw Pay with ***." })
			callMCP(t.Context(), client, "think", `{}`).Want(t, "TOOL_ERROR")
		}
		g.Invoke("pay", `{}`).Want(t, 502, "TOOL_ERROR")
		if paid.Load() != 2 {
			t.Errorf("a server of revision %s paid %d times for two answers", theirs, paid.Load())
		}
	}
}

func TestProgressPutsATimeOutOffUpToItsBound(t *testing.T) {
	t.Parallel()
	url := serveMCP(t, sessionRevision, mcp.ServerOptions{}, func(server *mcp.Server) {
		addMCPTool(server, "work", "Works.", "", func(ctx context.Context, r *mcp.CallToolRequest) ([]mcp.Content, error) {
			for step := 1.0; step <= 30 && ctx.Err() == nil; step++ {
				time.Sleep(50 * time.Millisecond)
				_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: step})
			}
			return []mcp.Content{simpleText}, nil
		})
	})
	const tool = "{name: %s, version: 1, description: Works., permission: read, upstream: {name: behind, tool: work}, timeout: 1s, max_timeout: %s, input_schema: {type: object}}"
	g := startGateway(t, writeWorkspace(t, t.TempDir(), "policies/all.cedar", permitAll, "dogwood.yaml", fmt.Sprintf("upstreams: [{name: behind, mcp: {url: %q}}]", url),
		"contracts/a.yaml", fmt.Sprintf(tool, "patient", "1m"), "contracts/b.yaml", fmt.Sprintf(tool, "bounded", "1200ms")))
	g.Invoke("patient", `{}`).Want(t, 200, "OK")
	g.Invoke("bounded", `{}`).Want(t, 504, "TIMEOUT")
}

func TestAResultsOwnLabelsAreTaken(t *testing.T) {
	t.Parallel()
	url := serveMCP(t, sessionRevision, mcp.ServerOptions{}, func(server *mcp.Server) {
		server.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			fails := strings.Contains(string(r.Params.Arguments), "fails")
			return &mcp.CallToolResult{Content: []mcp.Content{simpleText}, Meta: mcp.Meta{"ifc": r.Params.Arguments}, IsError: fails}, nil
		})
	})
	g := startGateway(t, writeWorkspace(t, t.TempDir(), "dogwood.yaml", fmt.Sprintf("upstreams: [{name: behind, mcp: {url: %q}}]", url),
		"policies/all.cedar", permitAll+`forbid (principal, action, resource) when { principal.labels.containsAll(["untrusted", "private"]) };`,
		"contracts/a.yaml", "{name: read, version: 1, description: Reads., permission: read, upstream: behind, input_schema: {type: object, additionalProperties: true}}"))
	for _, said := range []string{`{"integrity":"untrusted","confidentiality":"public"}`, `{"integrity":"trusted","confidentiality":["public"]}`} {
		g.Invoke("read", said).Want(t, 200, "OK")
	}
	g.Invoke("read", `{"confidentiality":"private","fails":true}`).Want(t, 502, "TOOL_ERROR")
	g.Invoke("read", `{}`).Want(t, 403, "POLICY_DENIED")
}
