package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func newOpenAI(model settings.Model, key string, web *http.Client) func(context.Context, *Request) (*Reply, error) {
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
	// Unlike a whole client, the service reads no key or address from the environment.
	service := openai.NewChatCompletionService(options...)
	return func(ctx context.Context, request *Request) (*Reply, error) {
		var more []option.RequestOption
		if len(request.Tools) > 0 {
			tools, err := export.Tools(settings.OpenAI, request.Tools)
			if err != nil {
				return nil, err
			}
			more = append(more, option.WithJSONSet("tools", json.RawMessage(tools)))
		}
		var response *http.Response
		completion, err := service.New(ctx, openAIParams(model, request), append(more, option.WithResponseInto(&response))...)
		if err != nil {
			return nil, failureOf(response, err)
		}
		return openAIReply(completion)
	}
}

func openAIParams(model settings.Model, request *Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: model.Model}
	if model.Temperature != nil {
		params.Temperature = openai.Float(*model.Temperature)
	}
	// OpenAI's newer models refuse the old name, and some other servers know no other.
	if limit := openai.Int(int64(model.MaxTokens)); model.MaxTokens > 0 && model.BaseURL == "" {
		params.MaxCompletionTokens = limit
	} else if model.MaxTokens > 0 {
		params.MaxTokens = limit
	}
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	for i, message := range request.Messages {
		if message.Reply == nil {
			params.Messages = append(params.Messages, openai.UserMessage(message.User))
			continue
		}
		assistant := &openai.ChatCompletionAssistantMessageParam{}
		if message.Reply.Text != "" || len(message.Reply.Calls) == 0 {
			assistant.Content.OfString = openai.String(message.Reply.Text)
		}
		params.Messages = append(params.Messages, openai.ChatCompletionMessageParamUnion{OfAssistant: assistant})
		for j, call := range message.Reply.Calls {
			assistant.ToolCalls = append(assistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
					ID:       callID(i, j),
					Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Tool, Arguments: string(call.echoed())},
				},
			})
			params.Messages = append(params.Messages, openai.ToolMessage(message.Results[j].Text, callID(i, j)))
		}
	}
	return params
}

func openAIReply(completion *openai.ChatCompletion) (*Reply, error) {
	if completion == nil {
		return nil, errors.New("the provider's answer is empty")
	}
	// Some proxies report a failure with status 200.
	if len(completion.Choices) == 0 || !completion.Choices[0].JSON.Message.Valid() {
		return nil, fmt.Errorf("the provider's answer holds no reply: %s", completion.RawJSON())
	}
	choice := completion.Choices[0]
	if choice.FinishReason == "error" || choice.FinishReason == "content_filter" {
		return nil, fmt.Errorf("the provider stopped the reply: %s", choice.FinishReason)
	}
	reply := &Reply{
		Text: cmp.Or(choice.Message.Content, choice.Message.Refusal), CutOff: choice.FinishReason == "length",
		InputTokens: completion.Usage.PromptTokens, OutputTokens: completion.Usage.CompletionTokens,
	}
	for _, call := range choice.Message.ToolCalls {
		arguments := call.Function.Arguments
		// Some servers send the object itself, where the API has its text.
		if raw := call.Function.JSON.Arguments.Raw(); strings.HasPrefix(raw, "{") {
			arguments = raw
		}
		reply.Calls = append(reply.Calls, Call{Tool: call.Function.Name, Arguments: arguments})
	}
	return reply, nil
}
