package upstream

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// requestKind says how to send a contract's calls to an MCP server, and how to read the answers.
type requestKind struct {
	method string
	params func(call *runtime.Invocation, verbatim bool) (jsonvalue.Object, error)
	reply  func(jsonvalue.Raw) (runtime.Reply, error)
}

func kindOf(tool *contract.Contract) requestKind {
	switch tool.BuiltIn {
	case contract.ReadResource:
		return requestKind{tool.BuiltIn, resourceParams, resourceReply}
	case contract.GetPrompt:
		return requestKind{tool.BuiltIn, func(call *runtime.Invocation, _ bool) (jsonvalue.Object, error) { return call.Arguments, nil }, promptReply}
	}
	return requestKind{"tools/call", toolParams, func(raw jsonvalue.Raw) (runtime.Reply, error) { return replyOf(raw, tool.Output) }}
}

func toolParams(call *runtime.Invocation, _ bool) (jsonvalue.Object, error) {
	return jsonvalue.Object{"name": upstreamToolName(call.Tool), "arguments": call.Arguments}, nil
}

// resourceParams refuses a call whose checked paths are not those of its URI, since only the URI is sent.
func resourceParams(call *runtime.Invocation, verbatim bool) (jsonvalue.Object, error) {
	uri, _ := call.Arguments["uri"].(string)
	for name, value := range contract.ResourceArguments(uri) {
		written, checked := value.(string), call.Arguments[name]
		if verbatim || name == "uri" {
			continue
		}
		// After a symbolic link, ".." leads somewhere other than the cleaned path that was checked.
		if slices.Contains(strings.Split(written, "/"), "..") {
			return nil, unsendable(runtime.ParamInvalid, "Write the resource's URI without \"..\".")
		}
		if text, _ := checked.(string); checked == nil || path.Clean(text) != path.Clean(written) {
			return nil, unsendable(runtime.ParamInvalid, "Set %s to the path that the URI names.", name)
		}
	}
	return jsonvalue.Object{"uri": uri}, nil
}

// resourceReply turns each of a resource's contents into a content part, as a tool would embed it.
func resourceReply(raw jsonvalue.Raw) (runtime.Reply, error) {
	object := objectIn(raw)
	contents, ok := object["contents"].([]any)
	if !ok {
		return runtime.Reply{}, errNotMCP
	}
	parts, texts := make([]any, len(contents)), []string{}
	for i, item := range contents {
		parts[i] = jsonvalue.Object{"type": "resource", "resource": item}
		texts = appendText(texts, item)
	}
	return partsReply(parts, texts, object), nil
}

// RoleKey is the key that holds the role, in a content part that represents a prompt's message.
const RoleKey = "dogwood/role"

// promptReply turns each of a prompt's messages into a content part that carries its role.
// The description becomes a text part without a role.
func promptReply(raw jsonvalue.Raw) (runtime.Reply, error) {
	object := objectIn(raw)
	messages, ok := object["messages"].([]any)
	if !ok {
		return runtime.Reply{}, errNotMCP
	}
	parts, texts := []any{}, []string{}
	if description, ok := object["description"].(string); ok {
		parts = append(parts, jsonvalue.Object{"type": "text", "text": description})
	}
	for _, item := range messages {
		message, _ := item.(jsonvalue.Object)
		part, ok := message["content"].(jsonvalue.Object)
		if !ok {
			return runtime.Reply{}, errNotMCP
		}
		part[RoleKey] = cmp.Or[any](message["role"], "user")
		parts, texts = append(parts, part), appendText(texts, part)
	}
	return partsReply(parts, texts, object), nil
}

func appendText(texts []string, holder any) []string {
	object, _ := holder.(jsonvalue.Object)
	if text, ok := object["text"].(string); ok {
		return append(texts, text)
	}
	return texts
}

func partsReply(parts []any, texts []string, result jsonvalue.Object) runtime.Reply {
	reply := runtime.Reply{Result: jsonvalue.Quote(strings.Join(texts, "\n")), Content: jsonvalue.Encode(parts)}
	if meta := result["_meta"]; meta != nil {
		reply.Meta = jsonvalue.Encode(meta)
	}
	return reply
}
