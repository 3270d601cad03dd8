package contract

import (
	"time"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Dogwood can set these labels from a result itself, so they exist even if no contract declares them.
const (
	Untrusted = "untrusted"
	Private   = "private"
)

// Label says what the model may have seen once a tool has run.
type Label struct {
	Name   string
	When   *expr.Expr // nil: always
	Scope  string
	Window time.Duration // 0 means that the label does not expire
	Pos    source.Position
}

func (r *reader) label(n *source.Node) *Label {
	label, name := &Label{Scope: PerSession, Pos: n.Pos}, n
	if n.Is(source.Map) {
		r.Map(n, "name", "when", "scope", "window")
		r.Require(n, "name")
		name, label.When, label.Window = n.Get("name"), r.expr(n.Get("when"), expr.Condition), r.Duration(n.Get("window"), 0)
		label.Scope = r.Choice(n.Get("scope"), PerSession, PerSession, PerUser, PerTenant, Global)
	}
	if label.Name = r.String(name); name != nil && !identifier.MatchString(label.Name) {
		r.Expected(name, "a label's name", "use letters, digits, hyphens and underscores")
	}
	return label
}
