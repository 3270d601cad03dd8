package upstream

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/emptypb"
)

// These are the three fields of the reflection service's messages that Dogwood uses.
// Connect's package for the service would add a millisecond to the start of every command.
const (
	fileByFilename         protowire.Number = 3
	fileContainingSymbol   protowire.Number = 4
	fileDescriptorResponse protowire.Number = 4
)

// reflectService fetches the file that declares a service, and all that it imports.
// The set is empty if the server has no such service.
func reflectService(ctx context.Context, channel *grpcChannel, version, service string) (*descriptorpb.FileDescriptorSet, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	client := connect.NewClient[emptypb.Empty, emptypb.Empty](channel, channel.url+"/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo", grpcOptions())
	set, have := new(descriptorpb.FileDescriptorSet), map[string]bool{}
	fetch := func(question protowire.Number, name string) error {
		request := new(emptypb.Empty)
		request.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, question, protowire.BytesType), name))
		// A stream of one question and one answer looks like a unary call.
		response, err := client.CallUnary(ctx, connect.NewRequest(request))
		if err != nil {
			return err
		}
		var answer descriptorpb.FileDescriptorSet // It is encoded as a FileDescriptorResponse is.
		err = proto.Unmarshal(bytesField(response.Msg, fileDescriptorResponse), &answer)
		for _, file := range answer.File {
			if !have[file.GetName()] {
				have[file.GetName()], set.File = true, append(set.File, file)
			}
		}
		return err
	}
	err := fetch(fileContainingSymbol, service)
	for i := 0; i < len(set.File); i++ { // The set grows on the way.
		for _, name := range set.File[i].GetDependency() {
			if err == nil && !have[name] {
				err = fetch(fileByFilename, name)
			}
		}
	}
	return set, err
}

// bytesField returns a field of a message that was decoded, and so is well formed, or nil.
func bytesField(message *emptypb.Empty, wanted protowire.Number) []byte {
	for rest := message.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, kind, tagSize := protowire.ConsumeTag(rest)
		if rest = rest[tagSize:]; number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(rest)
			return value
		}
		rest = rest[protowire.ConsumeFieldValue(number, kind, rest):]
	}
	return nil
}
