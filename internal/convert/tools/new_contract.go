package tools

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"path"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// importedKey marks a contract whose wording was copied from its source. Lint summarises its findings about such
// wording instead of listing each.
const importedKey = "x-imported"

func (im *importer) contractText(tool Tool) string {
	permission := contract.Write
	if tool.ReadOnly {
		permission = contract.Read
	}
	document := source.NewMap(
		source.Entry("name", source.NewText(im.nameOf(tool))),
		source.Entry("version", source.NewText(firstVersion)),
		source.Entry("description", source.NewText(tool.Description)),
		source.Entry("permission", source.NewText(string(permission))),
		source.Entry("upstream", im.upstreamNode(tool)),
		source.Entry("paths", textsIfAny(pathArguments(tool))),
	)
	for _, limit := range limitsFor(tool) {
		if !im.matched[limit.Name] { // A key in the contract would override the team's match document.
			document = document.With(limit.Name, limit.Value)
		}
	}
	return yamledit.Document(document.With("input_schema", tool.Input).With("output_schema", tool.Output).
		With("mcp", tool.MCP).With(importedKey, source.NewBool(true)))
}

// limitsFor returns what keeps a tool working as it did without Dogwood. The defaults
// suit a team's own tools; a server's tools read whole files and run for minutes.
func limitsFor(tool Tool) (limits []source.Field) {
	if tool.IsMCP {
		limits = []source.Field{
			source.Entry("timeout", source.NewText("60s")),
			source.Entry("max_timeout", source.NewText("10m")),
			source.Entry("output", source.NewMap(source.Entry("max_tokens", &source.Node{Kind: source.Number, Text: "25000"}))),
		}
	}
	if tool.Output != nil {
		limits = append(limits, source.Entry("output_check", source.NewText(contract.PresenceCheck)))
	}
	return limits
}

func textsIfAny(texts []string) *source.Node {
	if len(texts) == 0 {
		return nil
	}
	return source.NewTexts(texts)
}

func (im *importer) upstreamNode(tool Tool) *source.Node {
	switch {
	case tool.Route != nil:
		return tool.Route.Node(cmp.Or(im.Upstream, im.api))
	case im.nameOf(tool) != tool.Name:
		return source.NewMap(source.Entry("name", source.NewTextIfAny(im.Upstream)), source.Entry("tool", source.NewText(tool.Name)))
	}
	return source.NewTextIfAny(im.Upstream)
}

// checkLoads returns an error if a contract would not load, so that one bad schema in a source cannot break the whole
// workspace. $ref can reach no files here, since a source must not pull in those of the workspace.
func checkLoads(text string) error {
	var documents []*source.Node
	file, problems := source.Read(path.Join(contractsDir, "imported.yaml"), strings.NewReader(text))
	if file != nil {
		documents, problems = source.Parse(file)
	}
	if len(documents) > 0 {
		_, _, problems = (&contract.Loader{Schemas: schema.Loader{Files: embed.FS{}}}).Load(documents[0], nil)
	}
	for _, problem := range problems {
		if problem.Severity == source.Error {
			return fmt.Errorf("its contract would not load: %s", problem.Message)
		}
	}
	return nil
}

// compiles reports whether a contract would load with this output schema.
func compiles(output *source.Node) bool {
	return checkLoads((&importer{contracts: &contracts{}}).contractText(Tool{Name: "t", Description: "d", Input: source.NewMap(), Output: output})) == nil
}

// ShortName shortens a name so that, with the prefix, it fits the 64 characters that every provider accepts. It ends
// a shortened name with a digest, so that long names stay distinct and are the same on each import.
func ShortName(name, prefix string) string {
	const longest, digits = 64, 6
	if room := longest - len(prefix); len(name) > room && room > 2*digits {
		return fmt.Sprintf("%s_%x", name[:room-digits-1], sha256.Sum256([]byte(name)))[:room]
	}
	return name
}
