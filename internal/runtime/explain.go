package runtime

import (
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Variables returns what the contract's expressions saw, by name and not
// masked; nil if the call did not get that far.
func (d *Decision) Variables() jsonvalue.Object {
	s := d.scope
	if s == nil {
		return nil
	}
	tags := jsonvalue.Object{}
	for name, value := range s.Tags {
		tags[name] = value
	}
	return jsonvalue.Object{
		"args": d.Arguments, "agent": s.Agent, "tags": tags, "vars": s.Vars, "facts": s.Facts().Values,
		"user":   jsonvalue.Object{"id": s.User, "tenant": s.Tenant, "roles": jsonvalue.Strings(s.Roles)},
		"called": jsonvalue.Strings(s.Called), "now": s.Now.Format(time.RFC3339),
	}
}

// Check returns the error that Give would, without giving anything.
func (g Given) Check(ws *workspace.Workspace) error {
	if _, err := givenTotals(ws, g.Totals); err != nil {
		return err
	}
	return checkGiven(ws, g)
}
