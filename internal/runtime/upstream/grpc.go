package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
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

	// channel expands the variables on first use; the environment does not change.
	channel func() (*grpcChannel, error)

	methods   sync.Map  // of *grpcMethod, by the contract's name for it
	clearedAt time.Time // only check uses it
}

func newGRPCDriver(config *settings.GRPCUpstream, dir string) *grpcDriver {
	return &grpcDriver{settings: config, dir: dir, channel: sync.OnceValues(func() (*grpcChannel, error) { return newGRPCChannel(config) })}
}

func (d *grpcDriver) close() {
	if channel, err := d.channel(); err == nil {
		channel.transport.CloseIdleConnections()
	}
}

// check asks the standard health service. A server that answers that it has no such service counts as up.
func (d *grpcDriver) check(ctx context.Context) error {
	channel, err := d.channel()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	health, err := grpchealth.NewClient(channel, channel.url, grpcOptions()).Check(ctx, &grpchealth.CheckRequest{})
	switch code := connect.CodeOf(err); {
	case err == nil && health.Status != grpchealth.StatusServing:
		err = fmt.Errorf("the health service answered %s", health.Status)
	case code != connect.CodeUnavailable && code != connect.CodeDeadlineExceeded:
		err = nil
	}
	// A redeployed server may have different message types, so the cached methods are dropped.
	if err != nil || time.Since(d.clearedAt) > listEvery {
		d.methods.Clear()
		d.clearedAt = time.Now()
	}
	return err
}

func (d *grpcDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	method, err := d.method(ctx, call.Tool.Upstream.Method)
	if err != nil {
		return runtime.Reply{}, err
	}
	in := dynamicpb.NewMessage(method.Input())
	if err := (protojson.UnmarshalOptions{Resolver: method.types}).Unmarshal(jsonvalue.Encode(call.Arguments), in); err != nil {
		return runtime.Reply{}, unsendable(runtime.ParamInvalid, "The arguments do not fit %s: %s", method.Input().Name(), protoProblem(err))
	}
	request := connect.NewRequest(in)
	for _, pair := range describeCall(call) {
		if value := pair[1]; !printable(value) {
			request.Header().Set(pair[0], url.PathEscape(value)) // Metadata is ASCII.
		} else if value != "" {
			request.Header().Set(pair[0], value)
		}
	}
	out, err := method.invoke(ctx, request)
	if err != nil {
		return runtime.Reply{}, err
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

// invoke sends a request once. Its error says how far the call got.
func (m *grpcMethod) invoke(ctx context.Context, request *connect.Request[dynamicpb.Message]) (*dynamicpb.Message, error) {
	var connected atomic.Bool
	ctx, exchange := connect.NewClientContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	response, err := m.client.CallUnary(ctx, request)
	if err == nil {
		return response.Msg, nil
	}
	status, hasStatus := errors.AsType[*connect.Error](err)
	// Once the server has begun its answer, only a status that it sent itself can show that it refused the call.
	brokenAnswer := len(exchange.ResponseHeader()) > 0 && !connect.IsWireError(err)
	switch {
	case !connected.Load():
		return nil, unsent{err}
	case brokenAnswer && connect.CodeOf(err) == connect.CodeResourceExhausted:
		return nil, errTooLarge
	case brokenAnswer || !hasStatus:
		return nil, err
	}
	return nil, grpcError(status)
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
