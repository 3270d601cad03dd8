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
	// approveField is a checkbox that the user must set to true.
	// The form needs a field, because some clients accept an empty form without showing it to anyone.
	approveField = "approve"
)

// confirm asks the user to approve a call that needs the user's own approval, if the client supports
// that, and returns the call's answer after the reply. In the stateless revision it returns the
// question as its second result instead. The client then sends the call again with the reply.
func (m *mcpServer) confirm(ctx context.Context, from *sender, j *job, call *decide.Call, a *runtime.Answer) (*runtime.Answer, jsonvalue.Object) {
	modes, asks := from.capabilities["elicitation"].(jsonvalue.Object)
	if a.Code != decide.ConfirmationRequired || a.Approval == nil || a.Approval.By != contract.ByUser || !asks || modes["form"] == nil && modes["url"] != nil {
		return a, nil
	}
	question := notice{"elicitation/create", j.rewriteMeta(questionFor(a.Approval))}
	if from.stateless {
		// The engine has just returned the approval id for exactly this call, so a reply that names any other approval is ignored.
		reply := fieldsOf(from.params["inputResponses"])[approvalKey]
		if reply == nil || from.params.text("requestState") != a.Approval.ID {
			return a, inputRequired(approvalKey, question, a.Approval.ID)
		}
		return m.applyUserReply(ctx, call, a, actionOf(reply)), nil
	}
	waiting, cancel := context.WithDeadline(ctx, a.Approval.ExpiresAt)
	defer cancel()
	reply, err := j.ask(waiting, question.method, question.params)
	if err != nil {
		m.Logger.Debug("the MCP client did not put the question to its user", "approval_id", a.Approval.ID)
		return a, nil
	}
	return m.applyUserReply(ctx, call, a, actionOf(reply)), nil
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

// actionOf returns "accept", "decline" or another action from an elicitation reply.
// An accepted form counts as a yes or a no only if it sets approveField.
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

// showArguments formats arguments for a person.
// Invisible and direction-changing characters are written as escapes, so that nothing is hidden.
func showArguments(arguments jsonvalue.Raw) string {
	indented := arguments.Clone()
	_ = indented.Indent(jsontext.WithIndent("  ")) // On failure the text is left unindented.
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

// applyUserReply answers the approval and runs the call again.
// If the reply is not a clear yes or no, the call keeps waiting, and can still be answered through the API.
func (m *mcpServer) applyUserReply(ctx context.Context, call *decide.Call, waiting *runtime.Answer, action string) *runtime.Answer {
	if action != "accept" && action != "decline" {
		return waiting
	}
	user := runtime.Approver{User: call.Caller.User, Tenant: call.Caller.Tenant, Own: true}
	_, err := m.Engine.AnswerApproval(ctx, user, waiting.ApprovalID, action == "accept", "")
	// If someone else answered first, a yes runs the call again to pick up their answer. A no still runs nothing.
	if err != nil && (action != "accept" || !errors.Is(err, runtime.ErrAnswered)) {
		m.Logger.Warn("the user's reply was not stored", "approval_id", waiting.ApprovalID, "error", err)
		return waiting
	}
	again := *call
	again.TraceID = waiting.TraceID
	return m.Observer.Run(ctx, m.Engine, &again)
}
