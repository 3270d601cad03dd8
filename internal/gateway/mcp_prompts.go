package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// renameClashes prefixes a prompt's name with its upstream's name if another upstream has a prompt of the same name.
func renameClashes(prompts []item) []item {
	count := map[string]int{}
	for _, prompt := range prompts {
		count[prompt.text("name")]++
	}
	renamed := slices.Clone(prompts)
	for i, prompt := range prompts {
		if name := prompt.text("name"); count[name] > 1 {
			renamed[i].fields = maps.Clone(prompt.fields)
			renamed[i].fields["name"] = jsonvalue.Quote(prompt.server.Name + "_" + name)
		}
	}
	return renamed
}

// serverOfPrompt finds a prompt's upstream, and its name there.
func (m *mcpServer) serverOfPrompt(ctx context.Context, from *sender, name string) (describedServer, string, error) {
	servers, _ := m.serversWithList(ctx, from, promptList)
	if len(servers) == 1 {
		return servers[0], name, nil
	}
	for _, fresh := range []bool{false, true} {
		prompts, _ := m.items(ctx, from, servers, promptList, fresh) // After an error, the prompt is reported as not found.
		for _, prefixed := range []bool{false, true} {
			for _, prompt := range prompts {
				own, found := name, true
				if prefixed {
					own, found = strings.CutPrefix(name, prompt.server.Name+"_")
				}
				if found && own == prompt.text("name") {
					return prompt.server, own, nil
				}
			}
		}
	}
	return describedServer{}, "", errNoPrompt
}

var errNoPrompt = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "No upstream has a prompt with this name."}

func (m *mcpServer) getPrompt(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	server, name, err := m.serverOfPrompt(ctx, from, from.params.text("name"))
	if err != nil {
		return nil, err
	}
	arguments := jsonvalue.Object{"name": name}
	if given := from.params["arguments"]; given.Kind() == '{' {
		arguments["arguments"] = given
	}
	call := &decide.Call{Tool: contract.BuiltInName(server.Name, contract.GetPrompt), Arguments: jsonvalue.Encode(arguments)}
	return m.run(ctx, from, call, false, promptResult)
}

// promptResult turns each content part that has a role into a message. The part without a role is the prompt's description.
func promptResult(a *runtime.Answer, theirs *upstream.RPCError) (jsonvalue.Object, error) {
	if a.Code != decide.OK {
		return nil, refusalOf(a, theirs)
	}
	result, messages := jsonvalue.Object{"_meta": metaOf(a)}, []any{}
	for _, raw := range itemsOf(a.Content) {
		part := fieldsOf(raw)
		if role := part[upstream.RoleKey]; role != nil {
			delete(part, upstream.RoleKey)
			messages = append(messages, jsonvalue.Object{"role": role, "content": part.object()})
		} else {
			result["description"] = part.text("text")
		}
	}
	if a.Message != "" {
		messages = append(messages, jsonvalue.Object{"role": "user", "content": textPart(a.Message)})
	}
	result["messages"] = messages
	return result, nil
}

// completeArgument asks the upstream of a prompt or a template for an argument's values.
func (m *mcpServer) completeArgument(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	var server describedServer
	var err error
	ref, kind := fieldsOf(from.params["ref"]), resourceList
	if ref.text("type") == "ref/prompt" {
		var name string
		server, name, err = m.serverOfPrompt(ctx, from, ref.text("name"))
		ref["name"], kind = jsonvalue.Quote(name), promptList
	} else {
		server, err = m.serverOfResource(ctx, from, ref.text("uri"))
	}
	if err != nil {
		return nil, err
	}
	completion := fields{"values": []byte("[]")}
	if m.mayRead(from, server.Name, kind) && (server.Capabilities["completions"] != nil || m.Adopted != "") {
		params := from.params.without("_meta").object()
		params["ref"] = ref.object()
		raw, err := server.Request(ctx, "completion/complete", params)
		if err != nil {
			return nil, m.screenError(from, server.Name, err)
		}
		if screened, ok := m.screenOf(from, server.Name).keys(fieldsOf(fieldsOf(raw)["completion"]), "values"); ok {
			completion = screened
		}
	}
	return jsonvalue.Object{"completion": completion.object()}, nil
}
