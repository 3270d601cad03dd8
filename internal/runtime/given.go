package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Given is state that a test starts from. Each fact and total that it names
// replaces the one that is there.
type Given struct {
	Facts  jsonvalue.Object
	Called []string
	Totals jsonvalue.Object // a number, or for a total with a key, {key: number}
}

// Give puts state in place for the caller and session of a call. A name that
// the workspace does not have is an error, so that a slip cannot pass a test.
func (e *Engine) Give(ctx context.Context, call *Call, given Given) error {
	if len(given.Facts)+len(given.Called)+len(given.Totals) == 0 {
		return nil
	}
	f := &flight{Engine: e, ws: e.Workspace(), call: *call}
	addends, err := givenTotals(f.ws, given.Totals)
	if err != nil {
		return err
	}
	if err := checkGiven(f.ws, given); err != nil {
		return err
	}
	f.state = &snapshot{store: e.options.Store, keys: []string{call.Caller.sessionKey(call.SessionID)}}
	return f.state.update(ctx, func() error {
		session := f.state.session(f.sessionKey())
		for name, value := range given.Facts {
			delete(session.Facts().Broken, name)
			session.Facts().Apply(expr.FactChange{Fact: name, Value: jsonvalue.Clone(value)})
		}
		for _, tool := range given.Called {
			session.Succeed(tool, nil)
		}
		for _, a := range addends {
			if ledger := (Ledger{}).Add(e.now(), a.Total.Window, a.Amount); a.inSession() {
				session.setTotal(a, ledger)
			} else {
				f.putLedger(a, ledger)
			}
		}
		f.putSession(session)
		return nil
	})
}

func checkGiven(ws *workspace.Workspace, given Given) error {
	for _, tool := range given.Called {
		if ws.Versions(tool) == nil {
			return fmt.Errorf("given.called: there is no tool %s; %s", tool, source.Suggest(tool, ws.Names()))
		}
	}
	for _, name := range jsonvalue.Keys(given.Facts) {
		if !slices.Contains(ws.Facts, name) {
			return fmt.Errorf("given.facts: no contract remembers or reads a fact %s; %s", name, source.Suggest(name, ws.Facts))
		}
		if _, isMap := given.Facts[name].(jsonvalue.Object); !isMap && given.Facts[name] != nil && slices.Contains(ws.KeyedFacts, name) {
			return fmt.Errorf("given.facts: %s has keys; write {KEY: VALUE}", name)
		}
	}
	return nil
}

func givenTotals(ws *workspace.Workspace, totals jsonvalue.Object) ([]Addend, error) {
	var addends []Addend
	for _, name := range jsonvalue.Keys(totals) {
		total := ws.Totals[name]
		if total == nil {
			return nil, fmt.Errorf("given.totals: there is no total %s; %s", name, source.Suggest(name, jsonvalue.Keys(ws.Totals)))
		}
		amounts, keyed := totals[name].(jsonvalue.Object)
		if keyed != (total.Key != nil) {
			return nil, fmt.Errorf("given.totals: write %s as a number if it has no key, and as {KEY: NUMBER} if it has one", name)
		}
		if !keyed {
			amounts = jsonvalue.Object{"": totals[name]}
		}
		for key, amount := range amounts {
			number, ok := amount.(jsonvalue.Number)
			if !ok || jsonvalue.Decimal(number).IsNegative() {
				return nil, fmt.Errorf("given.totals: %s must be a number that is not negative", name)
			}
			addends = append(addends, Addend{Total: total, Key: key, Amount: jsonvalue.Decimal(number)})
		}
	}
	return addends, nil
}
