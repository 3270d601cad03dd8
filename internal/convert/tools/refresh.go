package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// refreshed returns a contract with the source's current description and schemas. Where the source has none, the
// contract keeps its own.
func refreshed(old *source.Node, tool Tool) *source.Node {
	want := old
	if text := strings.TrimSpace(tool.Description); text != "" && text != strings.TrimSpace(old.Get("description").Scalar()) {
		want = want.With("description", source.NewText(tool.Description))
	}
	set := func(key, alias string, schema *source.Node) {
		if old.Get(alias) != nil {
			key = alias
		}
		if schema != nil {
			want = want.With(key, withOwnKeys(schema, old.Get(key)))
		}
	}
	set("input_schema", "inputSchema", tool.Input)
	set("output_schema", "outputSchema", tool.Output)
	if old.First("output_schema", "outputSchema", "output_check") == nil && tool.Output != nil {
		want = want.With("output_check", source.NewText(contract.PresenceCheck))
	}
	if tool.IsMCP {
		want = want.With("mcp", tool.MCP)
	}
	// The permission was read because the server said that the tool is read-only, and it no longer says so.
	if tool.IsMCP && !tool.ReadOnly && old.Get("mcp").Get("annotations").Get("readOnlyHint").IsTrue() && old.Get("permission").Scalar() == string(contract.Read) {
		want = want.With("permission", source.NewText(string(contract.Write)))
	}
	if old.Get(importedKey).IsTrue() {
		want = withPaths(want, old, tool)
	}
	if sameOperation(old, tool) {
		want = want.With("upstream", refreshedRoute(old.Get("upstream"), tool.Route.Node("")))
	}
	return want
}

// withPaths adds the new arguments that hold file paths to a contract's paths, and removes the arguments that are
// gone. It leaves the user's choice for all other arguments.
func withPaths(want, old *source.Node, tool Tool) *source.Node {
	has := func(input *source.Node, path string) bool {
		argument, _, _ := strings.Cut(path, ".")
		return input.Get("properties").Get(argument) != nil
	}
	before := old.First("input_schema", "inputSchema")
	kept := new(source.Reader).Strings(old.Get("paths"))
	paths := slices.DeleteFunc(slices.Clone(kept), func(path string) bool { return has(before, path) && !has(tool.Input, path) })
	paths = append(paths, slices.DeleteFunc(pathArguments(tool), func(path string) bool { return has(before, path) })...)
	if slices.Equal(paths, kept) {
		return want
	}
	return want.With("paths", textsIfAny(paths))
}

func sameOperation(old *source.Node, tool Tool) bool {
	path, _, _ := strings.Cut(old.Get("upstream").Get("path").Scalar(), "#")
	return tool.Route != nil && path == tool.Route.Path && strings.EqualFold(old.Get("upstream").Get("method").Scalar(), tool.Route.Method)
}

// refreshedRoute takes from the source where each argument goes, since that must agree with the schema.
func refreshedRoute(old, route *source.Node) *source.Node {
	headers := route.Get("headers")
	for _, own := range old.Get("headers").Entries() {
		if !strings.HasPrefix(own.Value.Scalar(), "{") && headers.Get(own.Name) == nil {
			headers = headers.With(own.Name, own.Value)
		}
	}
	want := old.With("headers", headers).With("defaults", cmp.Or(old.Get("defaults"), route.Get("defaults")))
	for _, key := range []string{"path", "query", "query_styles", "body", "encoding"} {
		want = want.With(key, route.Get(key))
	}
	return want
}

// withOwnKeys copies the x- keys of an old schema and its properties to the new schema.
func withOwnKeys(schema, old *source.Node) *source.Node {
	if !schema.Is(source.Map) || !old.Is(source.Map) {
		return schema
	}
	for _, keyword := range old.Fields {
		switch own := schema.Get(keyword.Name); {
		case own == nil && strings.HasPrefix(keyword.Name, "x-"):
			schema = schema.With(keyword.Name, keyword.Value)
		case own != nil && keyword.Name == "items":
			schema = schema.With(keyword.Name, withOwnKeys(own, keyword.Value))
		case own.Is(source.Map) && keyword.Name == "properties":
			properties := source.NewMap(slices.Clone(own.Fields)...)
			for i, property := range properties.Fields {
				properties.Fields[i].Value = withOwnKeys(property.Value, keyword.Value.Get(property.Name))
			}
			schema = schema.With(keyword.Name, properties)
		}
	}
	return schema
}

// nextVersion numbers the successor of a published contract. Agents that are pinned to a major version move to it
// automatically, so the major version stays only if every old call is clearly still valid: when the wording changed,
// or optional arguments were added.
func nextVersion(v contract.Version, old, now *source.Node) contract.Version {
	schemas := func(n *source.Node) (input, output *source.Node) {
		words := []string{"description", "title", "examples", "example", "$comment"}
		return schema.WithoutKeywords(n.First("input_schema", "inputSchema"), words...), schema.WithoutKeywords(n.First("output_schema", "outputSchema"), words...)
	}
	oldInput, oldOutput := schemas(old)
	input, output := schemas(now)
	if oldOutput.Equal(output) && oldInput.Equal(input) {
		return contract.Version{Major: v.Major, Minor: v.Minor, Patch: v.Patch + 1}
	}
	kept := !slices.ContainsFunc(oldInput.Get("properties").Entries(), func(argument source.Field) bool {
		return !argument.Value.Equal(input.Get("properties").Get(argument.Name))
	})
	open := oldInput.Get("patternProperties") != nil || oldInput.Get("additionalProperties") != nil && oldInput.Get("additionalProperties").Scalar() != "false"
	if kept && !open && oldOutput.Equal(output) && oldInput.Without("properties").Equal(input.Without("properties")) {
		return contract.Version{Major: v.Major, Minor: v.Minor + 1}
	}
	return contract.Version{Major: v.Major + 1}
}
