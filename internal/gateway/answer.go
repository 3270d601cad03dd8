package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// answer is the body of every answer to a call, and of every error.
type answer struct {
	OK            bool             `json:"ok"`
	Code          string           `json:"code"`
	Message       string           `json:"message"`
	Notices       []runtime.Notice `json:"notices,omitempty"`
	Suggestion    string           `json:"suggestion"`
	Retryable     bool             `json:"retryable"`
	RetryAfterMS  int64            `json:"retry_after_ms"`
	ErrorType     string           `json:"error_type"`
	Result        jsonvalue.Raw    `json:"result"`
	Content       jsonvalue.Raw    `json:"content,omitzero"`
	Truncated     bool             `json:"truncated"`
	TraceID       string           `json:"trace_id"`
	CallID        string           `json:"call_id"`
	ApprovalID    string           `json:"approval_id"`
	ApprovalIsNew bool             `json:"approval_is_new,omitzero"`
	Run           bool             `json:"run,omitzero"`
	Parameters    jsonvalue.Raw    `json:"parameters,omitzero"`
	Traceparent   string           `json:"traceparent,omitzero"`
}

var statuses = map[decide.Code]int{
	decide.OK:                   http.StatusOK,
	decide.Shadowed:             http.StatusOK,
	decide.ConfirmationRequired: http.StatusAccepted,
	decide.InvalidArguments:     http.StatusBadRequest,
	decide.PermissionDenied:     http.StatusForbidden,
	decide.TenantMismatch:       http.StatusForbidden,
	decide.OwnerMismatch:        http.StatusForbidden,
	decide.PolicyDenied:         http.StatusForbidden,
	decide.ConfirmationRejected: http.StatusForbidden,
	decide.UnknownTool:          http.StatusNotFound,
	decide.MaskedValue:          http.StatusConflict,
	decide.IdempotencyConflict:  http.StatusConflict,
	decide.OutcomeUnknown:       http.StatusConflict,
	decide.RuleViolation:        http.StatusUnprocessableEntity,
	decide.RateLimited:          http.StatusTooManyRequests,
	decide.BudgetExceeded:       http.StatusTooManyRequests,
	decide.LoopDetected:         http.StatusTooManyRequests,
	decide.ToolFailed:           http.StatusBadGateway,
	decide.OutputInvalid:        http.StatusBadGateway,
	decide.OutputBlocked:        http.StatusBadGateway,
	decide.Unavailable:          http.StatusServiceUnavailable,
	decide.Timeout:              http.StatusGatewayTimeout,
}

// writeAnswer writes the engine's answer to a call. traceparent is set only if the caller is to run the tool itself.
func (g *Gateway) writeAnswer(w http.ResponseWriter, a *runtime.Answer, traceparent string) error {
	g.logCall(a)
	status, known := statuses[a.Code]
	if !known {
		status = http.StatusInternalServerError
	}
	if a.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatInt(roundUp(a.RetryAfter, time.Second), 10))
	}
	return writeJSON(w, status, &answer{
		OK: a.Code == decide.OK, Code: string(a.Code), Message: a.Message, Notices: a.Notices, Suggestion: a.Suggestion,
		Retryable: a.Retryable, RetryAfterMS: roundUp(a.RetryAfter, time.Millisecond), ErrorType: a.ErrorType,
		Result: a.Result, Content: a.Content, Truncated: a.Truncated,
		TraceID: a.TraceID, CallID: a.CallID, ApprovalID: a.ApprovalID, ApprovalIsNew: a.ApprovalIsNew,
		Run: a.Run, Parameters: a.Parameters, Traceparent: traceparent,
	})
}

func roundUp(d, unit time.Duration) int64 { return int64((d + unit - 1) / unit) }

// logCall logs a call without any text that a model or a tool wrote. The ids lead to the audit log, which has the rest.
func (g *Gateway) logCall(a *runtime.Answer) {
	g.Logger.LogAttrs(context.Background(), slog.LevelDebug, "call",
		slog.String("code", string(a.Code)), slog.String("trace_id", a.TraceID), slog.String("call_id", a.CallID))
}

var (
	jsonType = []string{"application/json"}
	// Results and arguments were validated when they came in, so they are not validated again.
	// Keys are sorted because a tool list that kept changing its order would defeat a provider's prompt cache.
	encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
)

// writeJSON returns an error only if it has written nothing, so the caller can still send an error.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value, encoding)
	if err != nil {
		return fmt.Errorf("encode the answer: %w", err)
	}
	if len(body) > 32<<10 {
		// This may not fit in the socket's buffer. Without a deadline, a caller that stops reading would block the handler for ever.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Minute))
	}
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // This fails only if the caller has gone, and the call is already recorded.
	return nil
}

// requestError is the failure of a request that never reached the engine.
type requestError struct {
	status  int
	message string
}

func (e *requestError) Error() string { return e.message }

func fail(status int, format string, args ...any) error {
	return &requestError{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(cause error) error { return fail(http.StatusBadRequest, "Fix the request: %v.", cause) }

var requestCodes = map[int]string{
	http.StatusBadRequest:            "INVALID_REQUEST",
	http.StatusUnauthorized:          "UNAUTHENTICATED",
	http.StatusForbidden:             "FORBIDDEN",
	http.StatusNotFound:              "NOT_FOUND",
	http.StatusRequestTimeout:        "INVALID_REQUEST",
	http.StatusConflict:              "CONFLICT",
	http.StatusRequestEntityTooLarge: "INVALID_REQUEST",
	http.StatusUnsupportedMediaType:  "INVALID_REQUEST",
	http.StatusServiceUnavailable:    "UNAVAILABLE",
}

const failedMessage = "Try again later. The gateway could not handle the request, and its log says why."

// writeError answers with an error's own message if that was written for callers.
// Any other error is logged, and the caller gets a general message.
func (g *Gateway) writeError(w http.ResponseWriter, r *http.Request, err error) {
	status, message := http.StatusServiceUnavailable, failedMessage
	if refusal, ok := errors.AsType[*identity.Refusal](err); ok {
		status, message = refusal.Status, refusal.Message
	} else if bad, ok := errors.AsType[*requestError](err); ok {
		status, message = bad.status, bad.message
	} else {
		g.Logger.Error("a request failed", "route", r.Pattern, "error", err)
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", g.challenge(r))
	}
	g.Observer.Refused(requestCodes[status])
	g.Logger.Debug("request refused", "route", r.Pattern, "status", status)
	_ = writeJSON(w, status, &answer{Code: requestCodes[status], Message: message, Retryable: status == http.StatusServiceUnavailable})
}
