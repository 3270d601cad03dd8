package upstream

import (
	"crypto/sha256"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Drift reports a tool whose definition on its MCP server no longer matches its contract. The model is still shown the contract.
type Drift struct {
	Upstream string
	Tool     string // the contract's name
	What     string // "missing", or those of description, input_schema and output_schema that differ
}

// driftWatch compares one server's tools with their contracts, whenever either
// side changes, and reports each new difference once.
type driftWatch struct {
	upstream string
	log      *slog.Logger
	report   func(Drift)

	mu       sync.Mutex
	expected map[string][]*contract.Contract // the versions of each tool
	listed   map[string]jsonvalue.Object     // keyed by the server's tool names; nil until the server has listed them
	reported map[string][sha256.Size]byte    // for each reported tool, a hash of what the server listed at that time
}

func (w *driftWatch) expect(tools []*contract.Contract) {
	expected := map[string][]*contract.Contract{}
	for _, tool := range tools {
		if tool.Upstream.Name == w.upstream && tool.BuiltIn == "" {
			expected[tool.Name] = append(expected[tool.Name], tool)
		}
	}
	w.change(func() { w.expected = expected })
}

func (w *driftWatch) observe(tools []jsonvalue.Raw) {
	listed := make(map[string]jsonvalue.Object, len(tools))
	for _, raw := range tools {
		tool := objectIn(raw) // A tool that cannot be read counts as missing.
		if name, ok := tool["name"].(string); ok {
			listed[name] = tool
		}
	}
	w.change(func() { w.listed = listed })
}

// tool returns the server's own definition of a tool, or nil.
func (w *driftWatch) tool(name string) jsonvalue.Object {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listed[name]
}

func (w *driftWatch) change(apply func()) {
	w.mu.Lock()
	apply()
	found := w.compare()
	w.mu.Unlock()
	for _, drift := range found {
		w.log.Warn("drift: the upstream's tool differs from its contract", "tool", drift.Tool, "what", drift.What)
		if w.report != nil {
			w.report(drift)
		}
	}
}

func (w *driftWatch) compare() (found []Drift) {
	if w.listed == nil {
		return nil
	}
	reported := map[string][sha256.Size]byte{}
	for _, name := range jsonvalue.Keys(w.expected) {
		// Old versions are expected to differ, so it is enough that one version matches.
		var newest *contract.Contract
		agrees := false
		for _, tool := range w.expected[name] {
			agrees = agrees || differences(tool, w.listed[upstreamToolName(tool)]) == ""
			if newest == nil || tool.Version.Compare(newest.Version) > 0 {
				newest = tool
			}
		}
		if agrees {
			continue
		}
		listed := w.listed[upstreamToolName(newest)]
		reported[name] = sha256.Sum256(jsonvalue.Canonical(listed))
		if reported[name] != w.reported[name] {
			found = append(found, Drift{Upstream: w.upstream, Tool: name, What: differences(newest, listed)})
		}
	}
	w.reported = reported
	return found
}

func differences(tool *contract.Contract, listed jsonvalue.Object) string {
	if listed == nil {
		return "missing"
	}
	var differing []string
	// YAML folds lines, so differences in white space are ignored.
	if description, _ := listed["description"].(string); !slices.Equal(strings.Fields(description), strings.Fields(tool.Description)) {
		differing = append(differing, "description")
	}
	if tool.Input != nil && !jsonvalue.Equal(listed["inputSchema"], tool.Input.Node.Value()) && !openedByImport(tool.Input.Node, listed["inputSchema"]) {
		differing = append(differing, "input_schema")
	}
	if tool.Output != nil && !jsonvalue.Equal(listed["outputSchema"], tool.Output.Node.Value()) {
		differing = append(differing, "output_schema")
	}
	return strings.Join(differing, ", ")
}

// openedByImport reports whether the only difference is the additionalProperties that import adds to a schema with no properties.
func openedByImport(own *source.Node, listed any) bool {
	return own.Get("properties") == nil && jsonvalue.Equal(listed, own.Without("additionalProperties").Value())
}
