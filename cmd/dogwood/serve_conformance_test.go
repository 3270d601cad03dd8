package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

var (
	simpleText = &mcp.TextContent{Text: "This is a simple text response for testing."}
	smallImage = &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")}
	embedded   = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://embedded-resource", MIMEType: "text/plain", Text: "Embedded."}}
)

// conformanceServer has the tools, resources and prompts that the scenarios describe.
func conformanceServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "behind", Version: "1"}, &mcp.ServerOptions{
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler:  func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) { return nil, nil },
	})
	addConformanceTools(server)
	for uri, contents := range map[string]mcp.ResourceContents{
		"test://static-text": {MIMEType: "text/plain", Text: "Static."}, "test://watched-resource": {MIMEType: "text/plain", Text: "Watched."},
		"test://static-binary": {MIMEType: "image/png", Blob: smallImage.Data},
	} {
		addMCPResource(server, uri, contents)
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "data", URITemplate: "test://template/{id}/data"}, func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "Data of " + r.Params.URI}}}, nil
	})
	for name, content := range map[string]mcp.Content{
		"test_simple_prompt": simpleText, "test_prompt_with_arguments": simpleText, "test_prompt_with_embedded_resource": embedded, "test_prompt_with_image": smallImage,
	} {
		addMCPPrompt(server, name, content)
	}
	return server
}

func addMCPResource(server *mcp.Server, uri string, contents mcp.ResourceContents) {
	server.AddResource(&mcp.Resource{URI: uri, Name: uri, Description: "For a test."}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{new(contents)}}, nil
	})
}

// addMCPPrompt adds a prompt whose last message holds its arguments.
func addMCPPrompt(server *mcp.Server, name string, content mcp.Content) {
	server.AddPrompt(&mcp.Prompt{Name: name, Description: "For a test."}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: "Made.", Messages: []*mcp.PromptMessage{
			{Role: "user", Content: content}, {Role: "assistant", Content: &mcp.TextContent{Text: fmt.Sprint(r.Params.Arguments)}},
		}}, nil
	})
}

func addConformanceTools(server *mcp.Server) {
	add := func(name, properties string, run func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error)) {
		addMCPTool(server, name, "For a scenario.", properties, run)
	}
	add("test_simple_text", "", answering(simpleText))
	add("test_image_content", "", answering(smallImage))
	add("test_audio_content", "", answering(&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}))
	add("test_embedded_resource", "", answering(embedded))
	add("test_multiple_content_types", "", answering(simpleText, smallImage, embedded))
	add("test_error_handling", "", func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error) {
		return nil, errors.New("this tool always fails")
	})
	add("json_schema_2020_12_tool", `,"$schema":"https://json-schema.org/draft/2020-12/schema","additionalProperties":false,
		"$defs":{"address":{"type":"object"}},"properties":{"address":{"$ref":"#/$defs/address"}}`, answering(simpleText))
	add("test_tool_with_logging", "", func(ctx context.Context, r *mcp.CallToolRequest) ([]mcp.Content, error) {
		for range 3 {
			_ = r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Data: "working"}) //nolint:staticcheck // The scenario is about it.
		}
		return []mcp.Content{simpleText}, nil
	})
	add("test_tool_with_progress", "", func(ctx context.Context, r *mcp.CallToolRequest) ([]mcp.Content, error) {
		for i := 0.0; i <= 100 && r.Params.GetProgressToken() != nil; i += 50 {
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: i, Total: 100})
		}
		return []mcp.Content{simpleText}, nil
	})
	add("test_sampling", `,"properties":{"prompt":{"type":"string"}}`, func(ctx context.Context, r *mcp.CallToolRequest) ([]mcp.Content, error) {
		asked := []*mcp.SamplingMessage{{Role: "user", Content: simpleText}}                              //nolint:staticcheck // The scenario is about it.
		_, err := r.Session.CreateMessage(ctx, &mcp.CreateMessageParams{MaxTokens: 100, Messages: asked}) //nolint:staticcheck // The scenario is about it.
		return []mcp.Content{simpleText}, err
	})
	const titled = `[{"const":"value1","title":"First"},{"const":"value2","title":"Second"}]`
	for name, fields := range map[string]string{
		"test_elicitation": `"username":{"type":"string"},"email":{"type":"string"}`,
		"test_elicitation_sep1034_defaults": `"name":{"type":"string","default":"John Doe"},"age":{"type":"integer","default":30},"score":{"type":"number","default":95.5},
			"status":{"type":"string","enum":["active","inactive","pending"],"default":"active"},"verified":{"type":"boolean","default":true}`,
		"test_elicitation_sep1330_enums": `"untitledSingle":{"type":"string","enum":["option1","option2"]},"titledSingle":{"type":"string","oneOf":` + titled + `},
			"legacyEnum":{"type":"string","enum":["opt1","opt2"],"enumNames":["One","Two"]},
			"untitledMulti":{"type":"array","items":{"type":"string","enum":["option1","option2"]}},"titledMulti":{"type":"array","items":{"anyOf":` + titled + `}}`,
	} {
		add(name, `,"properties":{"message":{"type":"string"}}`, func(ctx context.Context, r *mcp.CallToolRequest) ([]mcp.Content, error) {
			_, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Who are you?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{` + fields + `}}`)})
			return []mcp.Content{simpleText}, err
		})
	}
}

func TestServePassesTheConformanceScenarios(t *testing.T) {
	t.Parallel()
	conformance := testenv.Program(t, "conformance")
	g := gatewayBefore(t, mcpHandlerOf(conformanceServer()), ", sampling: true")
	out, _ := exec.CommandContext(t.Context(), conformance, "server", "--url", g.URL+"/mcp/", "--suite", "all").CombinedOutput()
	passed, failed := regexp.MustCompile(`(?m)^✓ \S+:`).FindAll(out, -1), regexp.MustCompile(`(?m)^✗ \S+:`).FindAll(out, -1)
	if len(passed) < 32 || len(failed) > 0 {
		t.Errorf("%d passed, and %s failed:\n%s", len(passed), failed, out)
	}
}
