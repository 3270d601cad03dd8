package runtime

import (
	"errors"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// shownTotals writes the totals that the decision saw, as a record holds them:
// without those that would give a masked argument away.
func (f *flight) shownTotals() jsonvalue.Raw {
	d := f.decision
	if len(d.Totals) == 0 {
		return nil
	}
	shown, sensitive := jsonvalue.Object{}, f.sensitiveTotals(f.ws)
	for _, total := range d.Tool.Totals {
		if sum := d.Totals[total.Name]; sum != jsonvalue.Unknown && !sensitive[total.Name] && !d.addsMasked(total) {
			shown[total.Name] = sum
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return jsonvalue.Encode(shown)
}

// addsMasked reports whether what this call adds to a total rests on a masked argument.
func (d *Decision) addsMasked(total *contract.Total) bool {
	paths := d.argumentMasks().checkedPaths
	if len(paths) == 0 {
		return false
	}
	_, err := total.Addend(d.scope.With(jsonvalue.FindDotted(d.Arguments, paths).Hide(d.Arguments), d.scope.Facts))
	return errors.Is(err, expr.ErrUnknown)
}

type sensitiveTotals struct {
	ws    *workspace.Workspace
	names map[string]bool
}

// sensitiveTotals names the totals to which any tool adds a sensitive field. The
// sum that a later call sees, of whichever tool, still holds that amount.
func (e *Engine) sensitiveTotals(ws *workspace.Workspace) map[string]bool {
	if known := e.secretSums.Load(); known != nil && known.ws == ws {
		return known.names
	}
	names := map[string]bool{}
	for _, tool := range ws.Tools {
		for _, total := range tool.Totals {
			for _, field := range tool.Masking.Fields {
				names[total.Name] = names[total.Name] || total.Add.Names(field.Path)
			}
		}
	}
	e.secretSums.Store(&sensitiveTotals{ws, names})
	return names
}
