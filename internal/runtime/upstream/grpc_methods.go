package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

type grpcMethod struct {
	protoreflect.MethodDescriptor
	path  string
	types *dynamicpb.Types // for fields of the type Any
}

// method finds package.Service/Method.
func (d *grpcDriver) method(ctx context.Context, name string) (*grpcMethod, error) {
	if known, ok := d.methods.Load(name); ok {
		return known.(*grpcMethod), nil
	}
	service, short, ok := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if !ok {
		return nil, unsendable(runtime.UnknownError, "The tool's contract needs upstream.method, as package.Service/Method.")
	}
	set, err := d.descriptors(ctx, service)
	if err != nil {
		return nil, unsent{err}
	}
	files, err := protodesc.NewFiles(set)
	if err != nil {
		return nil, unsent{fmt.Errorf("read the descriptors (protoc needs --include_imports): %w", err)}
	}
	descriptor, _ := files.FindDescriptorByName(protoreflect.FullName(service + "." + short))
	found, ok := descriptor.(protoreflect.MethodDescriptor)
	if !ok || found.IsStreamingClient() || found.IsStreamingServer() {
		return nil, unsendable(runtime.UnknownError, "The tool's server has no unary method %s.", name)
	}
	method := &grpcMethod{found, "/" + service + "/" + short, dynamicpb.NewTypes(files)}
	d.methods.Store(name, method)
	return method, nil
}

func (d *grpcDriver) descriptors(ctx context.Context, service string) (*descriptorpb.FileDescriptorSet, error) {
	if d.settings.DescriptorSet != "" {
		return readDescriptorSet(d.dir, d.settings.DescriptorSet)
	}
	// The two versions of the reflection service have the same messages.
	for _, version := range []string{"v1", "v1alpha"} {
		if set, err := d.reflect(ctx, version, service); status.Code(err) != codes.Unimplemented {
			return set, err
		}
	}
	return nil, errors.New("the server does not offer reflection: turn it on, or set descriptor_set")
}

func readDescriptorSet(dir, path string) (*descriptorpb.FileDescriptorSet, error) {
	path, err := settings.ExpandVariables(path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(workspace.Resolve(dir, path))
	if err != nil {
		return nil, err
	}
	set := new(descriptorpb.FileDescriptorSet)
	if proto.Unmarshal(data, set) != nil || len(set.File) == 0 {
		return nil, fmt.Errorf("%s is not a descriptor set: make one with protoc --include_imports --descriptor_set_out", path)
	}
	return set, nil
}

// reflect fetches the file that declares a service, and all that it imports. The
// set is empty if the server has no such service.
func (d *grpcDriver) reflect(ctx context.Context, version, service string) (*descriptorpb.FileDescriptorSet, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	stream, err := d.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return nil, err
	}
	set, have := new(descriptorpb.FileDescriptorSet), map[string]bool{}
	fetch := func(request *reflection.ServerReflectionRequest) error {
		// After io.EOF, the status comes from RecvMsg.
		if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var response reflection.ServerReflectionResponse
		if err := stream.RecvMsg(&response); err != nil {
			return err
		}
		for _, data := range response.GetFileDescriptorResponse().GetFileDescriptorProto() {
			file := new(descriptorpb.FileDescriptorProto)
			if err := proto.Unmarshal(data, file); err != nil {
				return err
			}
			if !have[file.GetName()] {
				have[file.GetName()], set.File = true, append(set.File, file)
			}
		}
		return nil
	}
	err = fetch(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service}})
	for i := 0; i < len(set.File); i++ { // The set grows on the way.
		for _, name := range set.File[i].GetDependency() {
			if err == nil && !have[name] {
				err = fetch(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name}})
			}
		}
	}
	return set, err
}
