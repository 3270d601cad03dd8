package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Given is state that a test starts from. Each fact and total that it names
// replaces the one that is there.
type Given struct {
	Facts  jsonvalue.Object
	Called []string
	Labels []string
	Totals jsonvalue.Object // a number, or for a total with a key, {key: number}
}

// Empty reports whether nothing is given.
func (g Given) Empty() bool { return len(g.Facts)+len(g.Called)+len(g.Labels)+len(g.Totals) == 0 }

// Check returns the error that Give would.
func (g Given) Check(ws *workspace.Workspace) error {
	return State{Session: &Session{}, Workspace: ws}.Give(g, time.Time{})
}

// Give applies the given state. A name that the workspace does not have is an error, so that a
// typo cannot make a test pass.
func (s State) Give(given Given, now time.Time) error {
	ws := s.Workspace
	for _, name := range jsonvalue.Keys(given.Totals) {
		if err := s.giveTotal(name, given.Totals[name], now); err != nil {
			return fmt.Errorf("given.totals: %w", err)
		}
	}
	for _, tool := range given.Called {
		if ws.Versions(tool) == nil {
			return fmt.Errorf("given.called: there is no tool %s; %s", tool, source.Suggest(tool, ws.Names()))
		}
		s.noteCalled(tool, "")
	}
	for _, name := range given.Labels {
		if _, known := ws.Labels[name]; !known {
			return fmt.Errorf("given.labels: no contract has a label %s; %s", name, source.Suggest(name, jsonvalue.Keys(ws.Labels)))
		}
		s.takeLabel(decide.Brought{Label: &contract.Label{Name: name, Scope: contract.PerSession}}, "", now)
	}
	for _, name := range jsonvalue.Keys(given.Facts) {
		if !slices.Contains(ws.Facts, name) {
			return fmt.Errorf("given.facts: no contract remembers or reads a fact %s; %s", name, source.Suggest(name, ws.Facts))
		}
		if _, isMap := given.Facts[name].(jsonvalue.Object); !isMap && given.Facts[name] != nil && slices.Contains(ws.KeyedFacts, name) {
			return fmt.Errorf("given.facts: %s has keys; write {KEY: VALUE}", name)
		}
		s.store(Change{Fact: name, To: Entry{Value: given.Facts[name]}}, now)
	}
	return nil
}

func (s State) giveTotal(name string, value any, now time.Time) error {
	total := s.Workspace.Totals[name]
	if total == nil {
		return fmt.Errorf("there is no total %s; %s", name, source.Suggest(name, jsonvalue.Keys(s.Workspace.Totals)))
	}
	amounts, hasKeys := value.(jsonvalue.Object)
	if hasKeys != (total.Key != nil) {
		return fmt.Errorf("write %s as a number if it has no key, and as {KEY: NUMBER} if it has one", name)
	}
	if !hasKeys {
		amounts = jsonvalue.Object{"": value}
	}
	for key, amount := range amounts {
		number, ok := amount.(jsonvalue.Number)
		if !ok || jsonvalue.Decimal(number).IsNegative() {
			return fmt.Errorf("%s must be a number that is not negative", name)
		}
		s.putLedger(decide.Addend{Total: total, Key: key}, Ledger{}.Add(now, total.Window, jsonvalue.Decimal(number)), now)
	}
	return nil
}
