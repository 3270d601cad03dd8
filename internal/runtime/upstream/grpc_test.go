package upstream

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const billingProto = `
name: "billing.proto" package: "shop" syntax: "proto3" dependency: "google/protobuf/duration.proto"
message_type { name: "Charge"
  field { name: "amount_cents" number: 1 type: TYPE_INT64 }
  field { name: "code" number: 2 type: TYPE_UINT32 }
  field { name: "note" number: 3 type: TYPE_STRING }
  field { name: "within" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Duration" } }
service { name: "Billing"
  method { name: "Echo" input_type: ".shop.Charge" output_type: ".shop.Charge" }
  method { name: "Watch" input_type: ".shop.Charge" output_type: ".shop.Charge" server_streaming: true } }`

// billing is a real gRPC server. Echo fails with the code that it is given, and
// otherwise answers with its request and who asked.
type billing struct {
	*grpc.Server
	settings settings.Upstream
	calls    atomic.Int64
}

// startBilling describes itself by "v1" or "v1alpha" reflection, by a "file", or not at all.
func startBilling(t *testing.T, described string, register ...func(*grpc.Server)) *billing {
	file := new(descriptorpb.FileDescriptorProto)
	noError(t, prototext.Unmarshal([]byte(billingProto), file))
	set := &descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{file, protodesc.ToFileDescriptorProto(durationpb.File_google_protobuf_duration_proto)}}
	files, err := protodesc.NewFiles(set)
	noError(t, err)
	charge, err := files.FindDescriptorByName("shop.Charge")
	noError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	b := &billing{Server: grpc.NewServer()}
	b.settings.GRPC = &settings.GRPCUpstream{Target: listener.Addr().String(), Plaintext: true, Headers: map[string]string{"X-Region": "eu"}}
	b.RegisterService(&grpc.ServiceDesc{ServiceName: "shop.Billing", Methods: []grpc.MethodDesc{{
		MethodName: "Echo",
		Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			message := dynamicpb.NewMessage(charge.(protoreflect.MessageDescriptor))
			if err := decode(message); err != nil {
				return nil, err
			}
			return message, b.echo(ctx, message)
		},
	}}}, nil)
	switch options := (reflection.ServerOptions{Services: b.Server, DescriptorResolver: files}); described {
	case "v1":
		grpc_reflection_v1.RegisterServerReflectionServer(b, reflection.NewServerV1(options))
	case "v1alpha":
		grpc_reflection_v1alpha.RegisterServerReflectionServer(b, reflection.NewServer(options)) //nolint:staticcheck // Older servers offer only this.
	case "file":
		data, err := proto.Marshal(set)
		noError(t, err)
		b.settings.GRPC.DescriptorSet = filepath.Join(t.TempDir(), "billing.binpb")
		noError(t, os.WriteFile(b.settings.GRPC.DescriptorSet, data, 0o600))
	}
	for _, add := range register {
		add(b.Server)
	}
	go func() { _ = b.Serve(listener) }()
	t.Cleanup(b.Stop)
	return b
}

func (b *billing) echo(ctx context.Context, message *dynamicpb.Message) error {
	b.calls.Add(1)
	fields := message.Descriptor().Fields()
	if code := codes.Code(message.Get(fields.ByName("code")).Uint()); code != codes.OK {
		failure, _ := status.New(code, "why").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(3 * time.Second)})
		return failure.Err()
	}
	headers, _ := metadata.FromIncomingContext(ctx)
	note := strings.Join([]string{headers["x-region"][0], headers["x-dogwood-user"][0], headers["idempotency-key"][0]}, " ")
	switch message.Get(fields.ByName("note")).String() {
	case "large":
		note = strings.Repeat("x", trace.MaxLine)
	case "die":
		go b.Stop()
		<-ctx.Done()
		return ctx.Err()
	}
	message.Set(fields.ByName("note"), protoreflect.ValueOf(note))
	return nil
}

func method(name string) *contract.Contract { return routed(contract.Upstream{Method: name}) }

func TestAUnaryMethodIsFoundAndCalled(t *testing.T) {
	t.Parallel()
	for _, described := range []string{"v1", "v1alpha", "file"} {
		r := startRig(t, startBilling(t, described).settings)
		equal(t, r.succeeds(method("shop.Billing/Echo"), `{"amount_cents":9007199254740993,"within":"2s"}`),
			`{"amount_cents":"9007199254740993","code":0,"note":"eu %E5%BC%A0%E4%B8%89 k1","within":"2s"}`)
		for _, name := range []string{"shop.Billing/Watch", "shop.Billing/Absent", "shop.Absent/Echo"} {
			r.fails(method(name), `{}`, runtime.NotReached, "no unary method "+name)
		}
		r.fails(method(""), `{}`, runtime.NotReached, "package.Service/Method")
	}
	r := startRig(t, startBilling(t, "").settings)
	r.fails(method("shop.Billing/Echo"), `{}`, runtime.NotReached, "")
	equal(t, strings.Contains(r.log(), "set descriptor_set"), true)
}

func TestAGRPCStatusSaysHowFarTheCallGot(t *testing.T) {
	t.Parallel()
	server := startBilling(t, "v1")
	r, echo := startRig(t, server.settings), method("shop.Billing/Echo")
	for arguments, want := range map[string]runtime.ToolError{
		`{"code":3}`:  {Reach: runtime.Refused, Type: runtime.ParamInvalid, Message: "why"},
		`{"code":7}`:  {Reach: runtime.Refused, Type: runtime.ToolPermission, Message: "why"},
		`{"code":8}`:  {Reach: runtime.Refused, Type: runtime.ToolRateLimited, Message: "why", Transient: true},
		`{"code":2}`:  {Reach: runtime.Failed, Type: runtime.UnknownError, Message: "The tool answered Unknown."},
		`{"code":13}`: {Reach: runtime.Failed, Type: runtime.ServiceDown, Message: "The tool answered Internal.", Transient: true},
		`{"code":14}`: {Reach: runtime.Lost, Type: runtime.ServiceDown, Message: "The tool's server became unavailable.", Transient: true},
	} {
		want.RetryAfter, want.Unshown = 3*time.Second, "why"
		equal(t, r.fails(echo, arguments, want.Reach, ""), want)
		equal(t, server.calls.Swap(0), 1)
	}
	r.fails(echo, `{"colour":"red"}`, runtime.NotReached, `unknown field "colour"`)
	for _, arguments := range []string{`{"amount_cents":"secret field"}`, `{"within":"secret field"}`, `{"within":["secret field"]}`} {
		equal(t, strings.Contains(r.fails(echo, arguments, runtime.NotReached, "do not fit Charge").Message, "secret"), false)
	}
	r.fails(echo, `{"note":"large"}`, runtime.Lost, "16 MiB")
	r.fails(echo, `{"note":"die"}`, runtime.Lost, "")
	equal(t, server.calls.Load(), 2)
	r.fails(echo, `{}`, runtime.NotReached, "cannot be reached")
	eventually(t, "it is out", func() bool { return r.Available(echo) != nil })
}

func TestAGRPCTargetNamesOneServer(t *testing.T) {
	for target, want := range map[string]string{
		"billing:9001": "tcp billing:9001", "billing": "tcp billing:443", "[::1]": "tcp [::1]:443", "dns:///billing:1": "tcp billing:1",
		"unix:///run/b.sock": "unix /run/b.sock", "unix:b.sock": "unix b.sock",
		"http://billing:1": " ", "xds:///billing": " ", "billing:port": " ", "": " ",
	} {
		network, address, err := parseGRPCTarget(target)
		equal(t, network+" "+address, want)
		equal(t, err != nil, want == " ")
	}
}

func TestAGRPCServerIsReachedOverTLSOrASocketFile(t *testing.T) {
	t.Parallel()
	server, echo := startBilling(t, "v1"), method("shop.Billing/Echo")
	folder, err := os.MkdirTemp("", "") // t.TempDir is too long for a socket's name.
	noError(t, err)
	defer os.RemoveAll(folder)
	listener, err := net.Listen("unix", filepath.Join(folder, "s"))
	noError(t, err)
	go func() { _ = server.Serve(listener) }()
	server.settings.GRPC.Target = "unix:" + listener.Addr().String()
	startRig(t, server.settings).succeeds(echo, `{}`)

	front := httptest.NewUnstartedServer(server)
	front.EnableHTTP2, front.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	driver := newGRPCDriver(&settings.GRPCUpstream{Target: front.Listener.Addr().String()}, "")
	defer driver.close()
	channel, err := driver.channel()
	noError(t, err)
	channel.transport.TLSClientConfig = new(tls.Config)
	equal(t, strings.Contains(fmt.Sprint(driver.check(t.Context())), "certificate"), true)
	channel.transport.TLSClientConfig.RootCAs = front.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	_, err = driver.method(t.Context(), "shop.Billing/Echo")
	noError(t, err)
}

// A client library words some broken answers with the codes of a refusal.
func TestASuccessWithNoMessageMayHaveActed(t *testing.T) {
	t.Parallel()
	server := startBilling(t, "file")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	mute := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if name, _ := grpc.MethodFromServerStream(stream); name != "/shop.Billing/Echo" {
			return status.Error(codes.Unimplemented, "")
		}
		return nil
	}))
	go func() { _ = mute.Serve(listener) }()
	defer mute.Stop()
	server.settings.GRPC.Target = listener.Addr().String()
	startRig(t, server.settings).fails(method("shop.Billing/Echo"), `{}`, runtime.Lost, "")
}

func TestTheGRPCHealthServiceIsHeeded(t *testing.T) {
	t.Parallel()
	service := health.NewServer()
	service.Shutdown()
	server := startBilling(t, "v1", func(s *grpc.Server) { grpc_health_v1.RegisterHealthServer(s, service) })
	r, echo := startRig(t, server.settings), method("shop.Billing/Echo")
	r.fails(echo, `{}`, runtime.NotReached, "cannot be reached")
	service.Resume()
	eventually(t, "it is back", func() bool { return r.Available(echo) == nil })
	r.succeeds(echo, `{}`)
}
