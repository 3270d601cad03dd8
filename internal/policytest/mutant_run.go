package policytest

import (
	"context"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// failsAt returns the step at which a test fails on a mutant's workspace, or -1.
func (r *runner) failsAt(ctx context.Context, ws *workspace.Workspace, t *trial, test *Test) int {
	s, adapted := newPlayer(ws, r.present), &Test{}
	for _, step := range test.Steps {
		adapted.Steps = append(adapted.Steps, withoutLostKeys(ws, step))
	}
	at, failed := r.play(ctx, s, adapted, func(_ int, got outcome) {
		if t.forgets && got.ran && slices.ContainsFunc(t.term.tools, func(tool *workspace.Tool) bool { return tool.ID() == got.first.Decision.Tool.ID() }) {
			s.takeBack(ctx, got.final.Decision, t.term.stores.Name)
		}
	})
	if failed.message == "" {
		return -1
	}
	return at
}

// withoutLostKeys adapts a step to a mutant that drops a total's key, by adding up the amounts that the
// step is given under keys. Otherwise the step's `given` would be invalid, and that error would kill the
// mutant without any call noticing it.
func withoutLostKeys(ws *workspace.Workspace, step *Step) *Step {
	for name, value := range step.Given.Totals {
		if amounts, keyed := value.(jsonvalue.Object); keyed && ws.Totals[name].Key == nil {
			sum := decimal.Zero
			for _, amount := range amounts {
				sum = sum.Add(jsonvalue.Decimal(amount.(jsonvalue.Number)))
			}
			step = new(*step)
			step.Given.Totals = with(step.Given.Totals, name, jsonvalue.Number(sum.String()))
		}
	}
	return step
}

// takeBack sets a total to what it was before a call.
func (s *player) takeBack(ctx context.Context, d *decide.Decision, name string) {
	sum, _ := d.Totals[name].(jsonvalue.Number)
	for _, addend := range d.Addends {
		if addend.Total.Name == name {
			_ = s.engine.Give(ctx, d.Call, session.Given{Totals: jsonvalue.Object{name: totalBefore(addend, sum)}}) // The store is in memory, and the total exists.
		}
	}
}

// with returns the workspace with some tools changed.
func (r *runner) with(changed map[*workspace.Tool]*workspace.Tool) *workspace.Workspace {
	tools := slices.Clone(r.ws.Tools)
	for i, tool := range tools {
		if changed[tool] != nil {
			tools[i] = changed[tool]
		}
	}
	ws := r.ws.WithTools(tools)
	ws.Totals, ws.Labels = maps.Clone(ws.Totals), maps.Clone(ws.Labels)
	for _, tool := range changed {
		for _, total := range tool.Totals {
			ws.Totals[total.Name] = total
		}
		for _, label := range tool.Labels {
			if !slices.ContainsFunc(ws.Labels[label.Name], func(other *contract.Label) bool { return other.Scope == label.Scope }) {
				ws.Labels[label.Name] = append(slices.Clip(ws.Labels[label.Name]), label)
			}
		}
	}
	return ws
}
