package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// unsent marks an error that occurred before any byte of the request was sent.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func wasUnsent(err error) bool { return errors.As(err, new(unsent)) }

// notReached turns the reason why a request was not sent into an error for the model.
// The cause itself is only logged, because it usually contains an address.
func notReached(cause error) *runtime.ToolError {
	failure := &runtime.ToolError{Reach: runtime.NotReached, Type: runtime.ServiceDown, Transient: true, Message: "The tool's server cannot be reached."}
	if unset, ok := errors.AsType[settings.UnsetVariable](cause); ok {
		failure.Transient, failure.Message = false, fmt.Sprintf("The tool's server is not set up: %v.", unset)
	} else if missing, ok := errors.AsType[*oauth.Error](cause); ok {
		failure.Transient, failure.Message = missing.Transient, fmt.Sprintf("The gateway has no token for the tool's server: %s.", missing.Reason)
		if missing.Denied {
			failure.Type = runtime.ToolPermission
		}
	}
	return failure
}

func lost(ctx context.Context) *runtime.ToolError {
	message := "The connection to the tool's server ended before it answered."
	if ctx.Err() != nil {
		message = "The call ended before the tool answered."
	}
	return &runtime.ToolError{Reach: runtime.Lost, Type: runtime.ServiceDown, Transient: true, Message: message}
}

// unusable returns the error for an answer that cannot be passed on. The tool may have acted.
func unusable(message string) *runtime.ToolError {
	return &runtime.ToolError{Reach: runtime.Lost, Type: runtime.UnknownError, Message: message}
}

// unsendable returns the error for a call that cannot be turned into a request.
func unsendable(errorType, format string, args ...any) *runtime.ToolError {
	return &runtime.ToolError{Reach: runtime.NotReached, Type: errorType, Message: fmt.Sprintf(format, args...)}
}

var (
	errClosed   = errors.New("the connection is closed")
	errTooLarge = unusable(fmt.Sprintf("Ask for less. The tool's result is past the limit of %d MiB.", trace.MaxLine>>20))
	errNotJSON  = unusable("The tool's answer is not valid JSON.")
	errNotMCP   = unusable("The server's answer is not a valid MCP message.")
)

// maxErrorText limits the length of a tool's error text.
// Longer text is left out entirely, because truncating could leave half of a sensitive value that the masks would miss.
const maxErrorText = 64 << 10

func errorText(text, otherwise string) string {
	if text = strings.TrimSpace(text); text == "" || len(text) > maxErrorText {
		return otherwise
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// statusClientClosed is nginx's status for a client that hung up.
const statusClientClosed = 499

// statusError classifies an unsuccessful response. Only a 4xx body is shown to the model, because it says what to change,
// whereas a 5xx body tends to hold a stack trace. The body is passed on whole, so that JSON can be masked by field.
func statusError(response *http.Response) *runtime.ToolError {
	code := response.StatusCode
	body, err := io.ReadAll(io.LimitReader(response.Body, maxErrorText+1))
	failure := &runtime.ToolError{
		Reach:      runtime.Failed,
		Type:       runtime.UnknownError,
		Message:    strings.TrimSpace(fmt.Sprintf("The tool answered %d %s", code, http.StatusText(code))) + ".",
		RetryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now()),
	}
	switch {
	case code >= 500:
		failure.Type, failure.Transient = runtime.ServiceDown, code != http.StatusNotImplemented
		failure.Unshown = string(body)
		return failure
	case code < 400: // A 303 follows a success, so a redirect does not show that nothing was done.
		failure.Message += " Only a 307 or 308 to the same origin is followed."
		return failure
	case code == http.StatusRequestTimeout, code == statusClientClosed: // A proxy sends these while the tool may still be running.
		failure.Type, failure.Transient, failure.Unshown = runtime.ServiceDown, true, string(body)
		return failure
	case code == http.StatusTooManyRequests:
		failure.Type, failure.Transient = runtime.ToolRateLimited, true
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusProxyAuthRequired:
		failure.Type = runtime.ToolPermission
	default:
		failure.Type = runtime.ParamInvalid
	}
	failure.Reach = runtime.Refused
	if err == nil && len(body) <= maxErrorText && mediaType(response) != "text/html" {
		text, _ := decodeBody(response, body)
		failure.Message = errorText(string(text), failure.Message)
	}
	return failure
}

// retryAfter reads seconds or an HTTP date.
func retryAfter(header string, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	if moment, err := http.ParseTime(header); err == nil {
		return min(max(0, moment.Sub(now)), longest)
	}
	return 0
}
