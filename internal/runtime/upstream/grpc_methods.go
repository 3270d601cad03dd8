package upstream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"connectrpc.com/connect"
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
	client *connect.Client[dynamicpb.Message, dynamicpb.Message]
	types  *dynamicpb.Types // for fields of the type Any
}

// method finds package.Service/Method.
func (d *grpcDriver) method(ctx context.Context, name string) (*grpcMethod, error) {
	if known, ok := d.methods.Load(name); ok {
		return known.(*grpcMethod), nil
	}
	channel, err := d.channel()
	if err != nil {
		return nil, unsent{err}
	}
	service, short, ok := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if !ok {
		return nil, unsendable(runtime.UnknownError, "The tool's contract needs upstream.method, as package.Service/Method.")
	}
	set, err := d.descriptors(ctx, channel, service)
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
	client := connect.NewClient[dynamicpb.Message, dynamicpb.Message](channel, channel.url+"/"+service+"/"+short, grpcOptions(),
		connect.WithResponseInitializer(func(_ connect.Spec, response any) error {
			*response.(*dynamicpb.Message) = *dynamicpb.NewMessage(found.Output())
			return nil
		}))
	method := &grpcMethod{found, client, dynamicpb.NewTypes(files)}
	d.methods.Store(name, method)
	return method, nil
}

func (d *grpcDriver) descriptors(ctx context.Context, channel *grpcChannel, service string) (*descriptorpb.FileDescriptorSet, error) {
	if d.settings.DescriptorSet != "" {
		return readDescriptorSet(d.dir, d.settings.DescriptorSet)
	}
	// The two versions of the reflection service have the same messages.
	for _, version := range []string{"v1", "v1alpha"} {
		if set, err := reflectService(ctx, channel, version, service); connect.CodeOf(err) != connect.CodeUnimplemented {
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
