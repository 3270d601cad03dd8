package upstream

import (
	"errors"
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/genproto/googleapis/rpc/errdetails"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// grpcError classifies a gRPC status. As with HTTP, the server's message is shown only for a refusal.
func grpcError(answer *connect.Error) error {
	failure := &runtime.ToolError{Reach: runtime.Refused, Type: runtime.UnknownError, Message: fmt.Sprintf("The tool answered %s.", statusName(answer.Code()))}
	switch answer.Code() {
	case connect.CodeInvalidArgument, connect.CodeNotFound, connect.CodeAlreadyExists, connect.CodeFailedPrecondition, connect.CodeOutOfRange:
		failure.Type = runtime.ParamInvalid
	case connect.CodePermissionDenied, connect.CodeUnauthenticated:
		failure.Type = runtime.ToolPermission
	case connect.CodeResourceExhausted:
		// gRPC uses the same code for a response that is too large, after the tool acted.
		if strings.Contains(answer.Message(), "larger than max") || strings.Contains(answer.Message(), "too large") {
			return errTooLarge
		}
		failure.Type, failure.Transient = runtime.ToolRateLimited, true
	case connect.CodeUnimplemented:
	case connect.CodeCanceled, connect.CodeDeadlineExceeded:
		return errors.New(statusName(answer.Code()))
	case connect.CodeUnavailable: // A broken connection gives this code too.
		failure.Reach, failure.Type, failure.Transient = runtime.Lost, runtime.ServiceDown, true
		failure.Message = "The tool's server became unavailable."
	case connect.CodeInternal:
		failure.Reach, failure.Type, failure.Transient = runtime.Failed, runtime.ServiceDown, true
	default:
		failure.Reach, failure.Transient = runtime.Failed, answer.Code() == connect.CodeAborted
	}
	if failure.Unshown = answer.Message(); failure.Reach == runtime.Refused {
		failure.Message = errorText(answer.Message(), failure.Message)
	}
	for _, detail := range answer.Details() {
		value, _ := detail.Value() // A detail of an unknown type is ignored.
		if retry, ok := value.(*errdetails.RetryInfo); ok {
			failure.RetryAfter = max(0, retry.GetRetryDelay().AsDuration())
		}
	}
	return failure
}

// statusName spells a code as gRPC does, such as NotFound.
func statusName(code connect.Code) (name string) {
	for word := range strings.SplitSeq(code.String(), "_") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}
