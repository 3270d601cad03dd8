package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// grpcDriver calls unary methods, with protobuf's JSON mapping on both sides.
type grpcDriver struct {
	settings *settings.GRPCUpstream
	dir      string

	connecting sync.Once
	conn       *grpc.ClientConn
	headers    metadata.MD
	err        error

	methods   sync.Map  // of *grpcMethod, by the contract's name for it
	clearedAt time.Time // only check uses it
}

func (d *grpcDriver) connect() error {
	d.connecting.Do(func() {
		var target string
		if target, d.err = settings.ExpandVariables(d.settings.Target); d.err != nil {
			return
		}
		d.headers = metadata.MD{}
		if d.err = expandAll(d.settings.Headers, func(name, value string) { d.headers.Set(name, strings.TrimSpace(value)) }); d.err != nil {
			return
		}
		security := credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
		if d.settings.Plaintext {
			security = insecure.NewCredentials()
		}
		pauses := backoff.DefaultConfig
		pauses.BaseDelay, pauses.MaxDelay = recheckAfter, time.Second
		d.conn, d.err = grpc.NewClient(target,
			grpc.WithTransportCredentials(security),
			grpc.WithUserAgent("dogwood"),
			// A policy published by the server could otherwise repeat a write.
			grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: checkTimeout}),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(trace.MaxLine)))
	})
	return d.err
}

func (d *grpcDriver) close() {
	d.connecting.Do(func() { d.err = errClosed })
	if d.conn != nil {
		_ = d.conn.Close() // It fails only when it is closed already.
	}
}

// check asks the standard health service. A server without one shows that it is
// up by saying so.
func (d *grpcDriver) check(ctx context.Context) error {
	if err := d.connect(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, d.headers), checkTimeout)
	defer cancel()
	health, err := grpc_health_v1.NewHealthClient(d.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	switch code := status.Code(err); {
	case err == nil && health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING:
		err = fmt.Errorf("the health service answered %s", health.GetStatus())
	case code != codes.Unavailable && code != codes.DeadlineExceeded:
		err = nil
	}
	// A server that was deployed anew may have other messages.
	if err != nil || time.Since(d.clearedAt) > listEvery {
		d.methods.Clear()
		d.clearedAt = time.Now()
	}
	return err
}

func (d *grpcDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	if err := d.connect(); err != nil {
		return runtime.Reply{}, unsent{err}
	}
	method, err := d.method(metadata.NewOutgoingContext(ctx, d.headers), call.Tool.Upstream.Method)
	if err != nil {
		return runtime.Reply{}, err
	}
	in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if err := (protojson.UnmarshalOptions{Resolver: method.types}).Unmarshal(jsonvalue.Encode(call.Arguments), in); err != nil {
		return runtime.Reply{}, unsendable(runtime.ParamInvalid, "The arguments do not fit %s: %s", method.Input().Name(), protoProblem(err))
	}
	headers := d.headers.Copy()
	for _, pair := range describeCall(call) {
		if value := pair[1]; !printable(value) {
			headers.Set(pair[0], url.PathEscape(value)) // Metadata is ASCII.
		} else if value != "" {
			headers.Set(pair[0], value)
		}
	}
	var reached peer.Peer // is filled only once a stream to the server is open
	if err := d.conn.Invoke(metadata.NewOutgoingContext(ctx, headers), method.path, in, out, grpc.Peer(&reached)); err != nil {
		if reached.Addr == nil {
			return runtime.Reply{}, unsent{err}
		}
		return runtime.Reply{}, gRPCError(status.Convert(err))
	}
	var result jsonvalue.Raw
	result, err = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true, Resolver: method.types}.Marshal(out)
	switch {
	case err != nil || !jsonvalue.Compact(&result):
		return runtime.Reply{}, unusable("The tool's answer cannot be written as JSON.")
	case len(result) > trace.MaxLine:
		return runtime.Reply{}, errTooLarge
	}
	return runtime.Reply{Result: result}, nil
}

// aboutField is the part of protojson's error that names a field. The rest quotes
// the value, which may be sensitive.
var aboutField = lazy.Regexp(`^[^)]*\): ((?:unknown|duplicate) field "\w+"|invalid value for \w+ field \w+)`)

func protoProblem(err error) string {
	if match := aboutField.FindStringSubmatch(err.Error()); match != nil {
		return match[1] + "."
	}
	return "a value is missing or has the wrong form."
}

// gRPCError sorts a status. As over HTTP, only a refusal passes on the server's words.
func gRPCError(answer *status.Status) error {
	failure := &runtime.ToolError{Reach: runtime.Refused, Type: runtime.UnknownError, Message: fmt.Sprintf("The tool answered %s.", answer.Code())}
	switch answer.Code() {
	case codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.FailedPrecondition, codes.OutOfRange:
		failure.Type = runtime.ParamInvalid
	case codes.PermissionDenied, codes.Unauthenticated:
		failure.Type = runtime.ToolPermission
	case codes.ResourceExhausted:
		// gRPC uses the same code for a response that is too large, after the tool acted.
		if strings.Contains(answer.Message(), "larger than max") || strings.Contains(answer.Message(), "too large") {
			return errTooLarge
		}
		failure.Type, failure.Transient = runtime.ToolRateLimited, true
	case codes.Unimplemented:
	case codes.Canceled, codes.DeadlineExceeded:
		return errors.New(answer.Code().String())
	case codes.Unavailable: // also what a broken connection gives
		failure.Reach, failure.Type, failure.Transient = runtime.Lost, runtime.ServiceDown, true
		failure.Message = "The tool's server became unavailable."
	case codes.Internal:
		failure.Reach, failure.Type, failure.Transient = runtime.Failed, runtime.ServiceDown, true
	default:
		failure.Reach, failure.Transient = runtime.Failed, answer.Code() == codes.Aborted
	}
	if failure.Unshown = answer.Message(); failure.Reach == runtime.Refused {
		failure.Message = errorText(answer.Message(), failure.Message)
	}
	for _, detail := range answer.Details() {
		if retry, ok := detail.(*errdetails.RetryInfo); ok {
			failure.RetryAfter = max(0, retry.GetRetryDelay().AsDuration())
		}
	}
	return failure
}
