package replay

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// shownArguments formats a call's arguments for a report. The arguments that the deciding rules and policies read
// are shown whole, and the others are clipped.
func shownArguments(r *trace.Record, d *decide.Decision, decidedBy []string) string {
	const otherLength = 40
	text := decide.ShownArguments(d)
	if r.Unsealed != nil && len(r.Unsealed.Kept) > 0 {
		text = r.Parameters // Today's masks may no longer hide what the evidence kept.
	}
	deciding := decidingArguments(d, decidedBy)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if first, _ := decoder.ReadToken(); first.Kind() != '{' {
		return string(text)
	}
	shown := []byte{'{'}
	for decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken() // PeekKind has already checked this token.
		name := key.String()
		value, err := decoder.ReadValue()
		if value = value.Clone(); err != nil || value.Compact() != nil {
			return string(text)
		}
		if len(shown) > 1 {
			shown = append(shown, ',')
		}
		if len(deciding) > 0 && !deciding[name] && !deciding[expr.AnyIndex] {
			value = []byte(wording.Clip(string(value), otherLength))
		}
		shown = append(append(jsonvalue.AppendQuote(shown, name), ':'), value...)
	}
	return string(append(shown, '}'))
}

// decidingArguments returns the arguments that the rules and policies with these ids read, directly or through
// derived values and totals. It returns none if something else decided the call.
func decidingArguments(d *decide.Decision, ids []string) map[string]bool {
	if d.Tool == nil || len(d.Problems) > 0 {
		return nil
	}
	names, checks := map[string]bool{}, d.Workspace.Graph.Checks(d.Tool)
	queue := slices.DeleteFunc(slices.Clone(checks), func(n *graph.Node) bool {
		return !slices.Contains(ids, n.Name) && (n.Key != "confirm" || d.Effect != policy.Confirm)
	})
	// Some other check refused the call, so the arguments that a permit reads do not explain the refusal.
	if d.Effect == policy.Deny && len(d.Policies) == 0 {
		return nil
	}
	for next := 0; next < len(queue); next++ {
		for _, read := range queue[next].Reads() {
			if read.Variable == graph.Args {
				names[read.Name()] = true
			}
			for _, n := range checks {
				feeds := n.Key == "derive" && read.Variable == graph.Args || n.Key == "totals" && read.Variable == graph.Totals
				ofParts := (n.Key == "shell" || n.Key == "paths") && read.Name() == contract.PartName
				if ofParts || n.Key == "sql" && (read.Name() == contract.QueryTypeName || read.Name() == contract.TablesName) || feeds && n.Name == read.Name() {
					if !slices.Contains(queue, n) {
						queue = append(queue, n)
					}
				}
			}
		}
	}
	return names
}
