package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

const (
	approvalKey = "approval"
	// approveField must be set to true. Some clients accept a form with no fields without showing it to anyone.
	approveField = "approve"
)

// confirm asks the user about a call that waits for the user's own word, if the client
// can, and returns the answer that follows. In the stateless revision the question goes
// out as a result, which it returns, and the client calls again with the reply.
func (m *mcpServer) confirm(ctx context.Context, from *sender, j *job, call *decide.Call, a *runtime.Answer) (*runtime.Answer, jsonvalue.Object) {
	modes, asks := from.capabilities["elicitation"].(jsonvalue.Object)
	if a.Code != decide.ConfirmationRequired || a.Approval == nil || a.Approval.By != contract.ByUser || !asks || modes["form"] == nil && modes["url"] != nil {
		return a, nil
	}
	question := notice{"elicitation/create", j.address(questionFor(a.Approval))}
	if from.stateless {
		// The engine has just named the approval of this very call, so a reply to any other counts for nothing.
		reply := fieldsOf(from.params["inputResponses"])[approvalKey]
		if reply == nil || from.params.text("requestState") != a.Approval.ID {
			return a, inputRequired(approvalKey, question, a.Approval.ID)
		}
		return m.obey(ctx, call, a, actionOf(reply)), nil
	}
	waiting, cancel := context.WithDeadline(ctx, a.Approval.ExpiresAt)
	defer cancel()
	reply, err := j.ask(waiting, question.method, question.params)
	if err != nil {
		m.Logger.Debug("the MCP client did not put the question to its user", "approval_id", a.Approval.ID)
		return a, nil
	}
	return m.obey(ctx, call, a, actionOf(reply)), nil
}

func questionFor(approval *runtime.Approval) fields {
	return fields{
		"mode": jsonvalue.Quote("form"),
		"message": jsonvalue.Quote(strings.TrimSpace(fmt.Sprintf("Run %s once, with these arguments?\n\n%s\n\n%s",
			approval.ToolName, showArguments(approval.Parameters), approval.Reason))),
		"requestedSchema": jsonvalue.Encode(jsonvalue.Object{
			"type": "object", "required": []any{approveField},
			"properties": jsonvalue.Object{approveField: jsonvalue.Object{"type": "boolean", "title": "Run this call"}},
		}),
	}
}

// actionOf counts "accept" as a yes or a no only if the form says which.
func actionOf(raw jsonvalue.Raw) string {
	reply := fieldsOf(raw)
	switch approve, answered := reply.parsed("content")[approveField].(bool); {
	case reply.text("action") != "accept" || approve:
		return reply.text("action")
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
