package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// A record does not hold masked values, and may not hold its result, so replay cannot run the checks that read them
// again. These digests tell replay whether those checks have changed since.

// RefusedWhen is the key of a contract, and of its digest in Definitions.
const RefusedWhen = "refused_when"

// Scan is the key of ScanDigest in Definitions.
const Scan = "scan"

// ScanDigest covers the masks under which the injection scan labels a tool's results. It is "" if it labels none.
func (g *Graph) ScanDigest(tool *Tool) string {
	if tool.Masking.Injection != "warn" {
		return ""
	}
	return g.unrecorded.get(toolPart{tool.Contract, Scan}, func() string {
		return Digest(fmt.Sprint(tool.Masking.Fields, tool.Masking.Redact, tool.Masking.Custom))
	})
}

// Disk is a key in a record's definitions. It is present if the call ran on this machine's disk with no upstream, as
// a hook's calls do.
const Disk = "disk"

// Followed is the value of that key, and of those that DiskArguments returns.
const Followed = "followed"

// DiskArguments returns a key for each argument whose paths can be looked up on a shared disk. A record's definitions
// have the keys of the arguments that were looked up.
func DiskArguments(c *contract.Contract) (keys []string) {
	for _, p := range c.Paths {
		keys = append(keys, "paths."+strings.Join(p.Names, "."))
	}
	if c.Shell != nil {
		keys = append(keys, "shell."+c.Shell.Argument)
	}
	return keys
}

// annotations are the keywords of a schema that refuse nothing.
var annotations = []string{"title", "description", "examples", "default", "$comment", "deprecated"}

// ResultDigest covers all that can withhold a tool's result.
func (g *Graph) ResultDigest(tool *Tool) string {
	return g.unrecorded.get(toolPart{tool.Contract, Result}, func() string {
		parts := []string{fmt.Sprint(tool.Masking.Injection == "warn" || tool.Masking.Injection == "off")}
		if tool.Output != nil {
			parts = append(parts, tool.OutputCheck, schemaText(tool.Output.Node))
		}
		for _, n := range g.resultChecks(tool) {
			parts = append(parts, n.Digest(), g.valuesDigest(tool.Contract, n.reads))
		}
		return Digest(parts...)
	})
}

// FieldDigest covers what a schema says of the field that holds a place in the Args or the
// Result. It also returns the digest's name, which is "" if there is no schema.
func (g *Graph) FieldDigest(tool *Tool, variable string, place []string) (name, digest string) {
	of, field := tool.Input, ""
	if variable == Result {
		of = tool.Output
	}
	if of == nil {
		return "", ""
	}
	if len(place) > 0 && of.Shape.Properties[place[0]] != nil { // Undeclared fields share one digest, since there can be any number of them.
		field = place[0]
	}
	name = variable + "." + field
	return name, g.unrecorded.get(toolPart{tool.Contract, name}, func() string {
		return Digest(schemaText(of.Node.Get("properties").Get(field)), schemaText(of.Node.Without("properties", "required")))
	})
}

// ResultChecksRead reports whether a check of a tool's result reads a place in the Args or the Result.
func (g *Graph) ResultChecksRead(tool *Tool, variable string, path []string) bool {
	return slices.ContainsFunc(g.resultChecks(tool), func(n *Node) bool { return needs(n.reads, variable, path) })
}

func (g *Graph) resultChecks(tool *Tool) []*Node {
	return slices.DeleteFunc(slices.Clone(g.Nodes(tool.Contract)), func(n *Node) bool {
		return !n.IsCheck() || !slices.ContainsFunc(n.reads, func(read expr.Read) bool { return read.Variable == Result })
	})
}

func (g *Graph) labelsDigest() string {
	return g.unrecorded.get(toolPart{nil, Labels}, func() string {
		var parts []string
		for _, n := range g.stores()[Entry{Labels, expr.AnyIndex}] {
			parts = append(parts, Digest(n.tool.Name, n.Digest(), g.valuesDigest(n.tool, n.reads)))
		}
		for _, tool := range g.tools {
			if scan := g.ScanDigest(tool); scan != "" {
				parts = append(parts, Digest(tool.Name, scan))
			}
		}
		return digestOfSet(parts)
	})
}

type toolPart struct {
	tool *contract.Contract
	name string
}

func schemaText(n *source.Node) string {
	return string(jsonvalue.Canonical(schema.WithoutKeywords(n, annotations...).Value()))
}
