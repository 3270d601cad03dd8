package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

const (
	questionKey = "approval"
	// approveField must be set to true. Some clients accept a form with no fields without showing it to anyone.
	approveField = "approve"
)

// questionFor returns what to ask the user, if the call waits for the user's own
// word and the client can ask for it.
func questionFor(request *mcp.CallToolRequest, a *runtime.Answer) *mcp.ElicitParams {
	if a.Code != decide.ConfirmationRequired || a.Approval == nil || a.Approval.By != contract.ByUser {
		return nil
	}
	client := request.ClientCapabilities()
	if client == nil || client.Elicitation == nil || client.Elicitation.Form == nil && client.Elicitation.URL != nil {
		return nil
	}
	return &mcp.ElicitParams{
		Mode: "form",
		Message: strings.TrimSpace(fmt.Sprintf("Run %s once, with these arguments?\n\n%s\n\n%s",
			a.Approval.ToolName, showArguments(a.Approval.Parameters), a.Approval.Reason)),
		RequestedSchema: jsonvalue.Object{
			"type": "object", "required": []any{approveField},
			"properties": jsonvalue.Object{approveField: jsonvalue.Object{"type": "boolean", "title": "Run this call"}},
		},
	}
}

// actionOf counts "accept" as a yes or a no only if the form says which.
func actionOf(reply *mcp.ElicitResult) string {
	switch approve, answered := reply.Content[approveField].(bool); {
	case reply.Action != "accept" || approve:
		return reply.Action
	case answered:
		return "decline"
	}
	return ""
}

// showArguments writes the same JSON value with nothing in it hidden from the
// eye: invisible and direction-changing characters become escapes.
func showArguments(arguments jsonvalue.Raw) string {
	indented := arguments.Clone()
	_ = indented.Indent(jsontext.WithIndent("  ")) // It stays as it is on failure.
	var shown strings.Builder
	for _, r := range string(indented) {
		if r == '\n' || unicode.IsGraphic(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}

// ask returns what the user did. In the stateless revision the question goes out
// as a result, and the client calls again with the reply; until then, asked is false.
func (m *mcpServer) ask(ctx context.Context, request *mcp.CallToolRequest, approval *runtime.Approval, question *mcp.ElicitParams) (action string, asked bool) {
	if revision, _ := request.Params.Meta[mcp.MetaKeyProtocolVersion].(string); revision >= statelessRevision {
		// The engine has just named the approval of this very call, so a reply to any other counts for nothing.
		reply, ok := request.Params.InputResponses[questionKey].(*mcp.ElicitResult)
		if !ok || request.Params.RequestState != approval.ID {
			return "", false
		}
		return actionOf(reply), true
	}
	ctx, stop := until(ctx, m.draining)
	defer stop()
	ctx, cancel := context.WithDeadline(ctx, approval.ExpiresAt)
	defer cancel()
	reply, err := request.Session.Elicit(ctx, question)
	if err != nil {
		m.Logger.Debug("the MCP client did not put the question to its user", "approval_id", approval.ID)
		return "", true
	}
	return actionOf(reply), true
}

// obey settles the approval and sends the call again. After anything but a clear
// yes or no, the call goes on waiting, and can be settled through the API.
func (m *mcpServer) obey(ctx context.Context, call *decide.Call, waiting *runtime.Answer, action string) *runtime.Answer {
	if action != "accept" && action != "decline" {
		return waiting
	}
	user := runtime.Approver{User: call.Caller.User, Tenant: call.Caller.Tenant, Own: true}
	_, err := m.Engine.AnswerApproval(ctx, user, waiting.ApprovalID, action == "accept", "")
	// If someone else was quicker, a yes takes up their answer, and a no still runs nothing.
	if err != nil && (action != "accept" || !errors.Is(err, runtime.ErrAnswered)) {
		m.Logger.Warn("the user's reply was not stored", "approval_id", waiting.ApprovalID, "error", err)
		return waiting
	}
	again := *call
	again.TraceID = waiting.TraceID
	return m.Observer.Run(ctx, m.Engine, &again)
}
