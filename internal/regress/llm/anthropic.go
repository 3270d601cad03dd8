package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// anthropicMaxTokens is used when the settings give none, since the API needs one.
const anthropicMaxTokens = 4096

func newAnthropic(model settings.Model, key string, web *http.Client) func(context.Context, *Request) (*Reply, error) {
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithHTTPClient(web),
		option.WithMaxRetries(model.Retries), option.WithRequestTimeout(model.Timeout),
	}
	if model.BaseURL != "" {
		options = append(options, option.WithBaseURL(model.BaseURL))
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if model.Temperature != nil {
		options = append(options, option.WithJSONSet("temperature", *model.Temperature))
	}
	// Unlike a whole client, the service reads no key or address from the environment.
	service := anthropic.NewMessageService(options...)
	return func(ctx context.Context, request *Request) (*Reply, error) {
		var more []option.RequestOption
		if len(request.Tools) > 0 {
			tools, err := export.Tools(settings.Anthropic, request.Tools)
			if err != nil {
				return nil, err
			}
			more = append(more, option.WithJSONSet("tools", json.RawMessage(tools)))
		}
		var response *http.Response
		message, err := service.New(ctx, anthropicParams(model, request), append(more, option.WithResponseInto(&response))...)
		if err != nil {
			return nil, failureOf(response, err)
		}
		return anthropicReply(message)
	}
}

func anthropicParams(model settings.Model, request *Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{Model: model.Model, MaxTokens: int64(cmp.Or(model.MaxTokens, anthropicMaxTokens))}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	for i, message := range request.Messages {
		if message.Reply == nil {
			params.Messages = append(params.Messages, anthropic.NewUserMessage(anthropic.NewTextBlock(message.User)))
			continue
		}
		var blocks, results []anthropic.ContentBlockParamUnion
		for _, block := range message.Reply.thinking {
			blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](json.RawMessage(block)))
		}
		if strings.TrimSpace(message.Reply.Text) != "" { // The API refuses a blank block, though models write them.
			blocks = append(blocks, anthropic.NewTextBlock(message.Reply.Text))
		}
		for j, call := range message.Reply.Calls {
			blocks = append(blocks, anthropic.NewToolUseBlock(callID(i, j), json.RawMessage(call.echoed()), call.Tool))
			results = append(results, anthropic.NewToolResultBlock(callID(i, j), message.Results[j].Text, message.Results[j].IsError))
		}
		if len(blocks) > 0 {
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(blocks...))
		}
		if len(results) > 0 {
			params.Messages = append(params.Messages, anthropic.NewUserMessage(results...))
		}
	}
	return params
}

func anthropicReply(message *anthropic.Message) (*Reply, error) {
	if message == nil {
		return nil, errors.New("the provider's answer is empty")
	}
	if !message.JSON.Content.Valid() {
		return nil, fmt.Errorf("the provider's answer holds no reply: %s", message.RawJSON())
	}
	usage := message.Usage
	reply := &Reply{
		CutOff:      message.StopReason == "max_tokens" || message.StopReason == "model_context_window_exceeded",
		InputTokens: usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens, OutputTokens: usage.OutputTokens,
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{Tool: block.Name, Arguments: string(block.Input)})
		case "thinking", "redacted_thinking":
			reply.thinking = append(reply.thinking, jsonvalue.Raw(block.RawJSON()))
		}
	}
	if message.StopReason == "refusal" {
		reply.Text = cmp.Or(reply.Text, "(refusal)") // It is the model's answer, and may come with no text.
	}
	return reply, nil
}
