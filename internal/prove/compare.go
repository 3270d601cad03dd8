package prove

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Comparison says how the policy stage differs between two workspaces.
type Comparison struct {
	// Tools are those for which it differs or may differ, by name. For any
	// other tool that both have, it is proved to decide every call alike.
	Tools []*ToolChange `json:"tools"`
}

// ToolChange is how the decisions on one tool moved, over all its versions.
type ToolChange struct {
	Tool    string    `json:"tool"`
	Widens  Direction `json:"widens,omitzero"`  // deny to confirm or allow, or confirm to allow
	Narrows Direction `json:"narrows,omitzero"` // the reverse
}

// Direction is one way for decisions to move. If it is zero, none moves that way.
type Direction struct {
	Example *Call  `json:"example,omitzero"`
	Before  string `json:"before,omitzero"` // the example's decision: allow, confirm or deny
	After   string `json:"after,omitzero"`

	// Unknown says why there is neither an example nor a proof that there is none.
	Unknown string `json:"unknown,omitzero"`
}

// Possible reports whether some decision moves this way, or may.
func (d Direction) Possible() bool { return d.Example != nil || d.Unknown != "" }

// Compare finds the calls that head's policies decide differently from base's. Each version of a tool is compared
// with the same version on the other side, or else with the highest. A tool that only one side has is left out.
func Compare(ctx context.Context, base, head *workspace.Workspace) (Comparison, error) {
	p := newProver(Options{}, base, head)
	defer p.close()
	var comparison Comparison
	for _, name := range head.Names() {
		if base.Versions(name) == nil {
			continue
		}
		change := &ToolChange{Tool: name}
		for _, pair := range pairs(base.Versions(name), head.Versions(name)) {
			p.findLoosened(ctx, &change.Widens, head, pair[0], pair[1])
			p.findLoosened(ctx, &change.Narrows, base, pair[1], pair[0])
		}
		if err := ctx.Err(); err != nil {
			return Comparison{}, err
		}
		change.Narrows.Before, change.Narrows.After = change.Narrows.After, change.Narrows.Before
		if change.Widens.Possible() || change.Narrows.Possible() {
			comparison.Tools = append(comparison.Tools, change)
		}
	}
	return comparison, nil
}

func pairs(base, head []*workspace.Tool) [][2]*workspace.Tool {
	counterpart := func(tool *workspace.Tool, others []*workspace.Tool) *workspace.Tool {
		if i := slices.IndexFunc(others, func(other *workspace.Tool) bool { return other.ID() == tool.ID() }); i >= 0 {
			return others[i]
		}
		return others[len(others)-1]
	}
	var all [][2]*workspace.Tool
	for _, tool := range slices.Backward(head) {
		all = append(all, [2]*workspace.Tool{counterpart(tool, base), tool})
	}
	for _, tool := range base {
		if pair := [2]*workspace.Tool{tool, counterpart(tool, head)}; !slices.Contains(all, pair) {
			all = append(all, pair)
		}
	}
	return all
}

// findLoosened looks for a call that is decided more permissively under to, a tool of ws, than under from. It
// takes the schema and the roles only from to, because the call counts as newly allowed even if from also
// refused it for another reason.
func (p *prover) findLoosened(ctx context.Context, d *Direction, ws *workspace.Workspace, from, to *workspace.Tool) {
	for _, agent := range p.agents {
		if d.Example != nil || ctx.Err() != nil {
			return
		}
		if !to.Policy.MayPermit(agent) {
			continue
		}
		q := question{ws: ws, move: move{to, agent}}
		q.encode = func(e *call) string {
			before, after := e.policies(from.Policy), e.policies(to.Policy)
			return e.and(e.hasRole(), e.or(e.and(after.runs, not(before.runs)), e.and(after.unasked, not(before.unasked))))
		}
		q.holds = func(r *policy.Request) bool {
			before, fits := decided(from.Policy, r)
			return fits && to.Allows(r.Roles) && to.Policy.Decide(r).Effect > before.Effect
		}
		var r *policy.Request
		err := sameReads(from, to, agent)
		if err == nil && !policy.SameRules(from.Policy, to.Policy, agent) {
			r, err = p.find(ctx, q)
		}
		if r != nil {
			*d = Direction{
				Example: q.call(r, from.Policy, to.Policy),
				Before:  from.Policy.Decide(r).Effect.String(), After: to.Policy.Decide(r).Effect.String(),
			}
		} else if err != nil && d.Unknown == "" {
			d.Unknown = q.wrap(err).Error()
		}
		if errors.Is(err, errTimeout) {
			return
		}
	}
}

// sameReads checks that the values which from's policies read have the same types and defaults on both sides, so
// that one symbolic call can stand for both.
func sameReads(from, to *workspace.Tool, agent string) error {
	for _, path := range from.Policy.Reads(agent) {
		a, b := policy.Attribute{Type: from.Cedar.Context}, policy.Attribute{Type: to.Cedar.Context}
		x, y := from.Input.Shape, to.Input.Shape
		same := true
		for _, name := range path {
			a, b, x, y = a.Type.Attributes[name], b.Type.Attributes[name], propertyOf(x, name), propertyOf(y, name)
			if same = same && a.Optional == b.Optional && sameDefault(x, y); a.Type == nil || b.Type == nil {
				break
			}
		}
		if !same || !reflect.DeepEqual(a.Type, b.Type) || !sameDefaults(x, y, map[[2]*schema.Shape]bool{}) {
			return fmt.Errorf("a policy reads %s, whose type or default has changed", strings.Join(append([]string{"context"}, path...), "."))
		}
	}
	return nil
}

func sameDefault(a, b *schema.Shape) bool {
	if a == nil || b == nil {
		return a == b
	}
	return reflect.DeepEqual(a.Default, b.Default)
}

// sameDefaults is sameDefault at every depth that both shapes have.
func sameDefaults(a, b *schema.Shape, seen map[[2]*schema.Shape]bool) bool {
	if a == nil || b == nil || seen[[2]*schema.Shape{a, b}] {
		return true
	}
	seen[[2]*schema.Shape{a, b}] = true
	for name, property := range a.Properties {
		if !sameDefaults(property, b.Properties[name], seen) {
			return false
		}
	}
	return sameDefault(a, b) && sameDefaults(a.Items, b.Items, seen)
}
