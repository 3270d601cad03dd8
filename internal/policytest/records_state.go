package policytest

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// recordedState follows what a recorded session knew, and where the test that
// retells it knows something else, so that the next step can be given that.
type recordedState struct {
	ws     *workspace.Workspace
	facts  *expr.Facts
	called []string
	sums   jsonvalue.Object // that the current record's decision saw

	// These are about the test.
	staleFacts map[string]bool
	hasCalled  map[string]bool
	ledgers    map[[2]string]runtime.Ledger // by total and key
}

func newRecordedState(ws *workspace.Workspace) recordedState {
	return recordedState{
		ws: ws, facts: &expr.Facts{},
		staleFacts: map[string]bool{}, hasCalled: map[string]bool{}, ledgers: map[[2]string]runtime.Ledger{},
	}
}

// Called implements runtime.Knowledge.
func (s *recordedState) Called() []string { return s.called }

// Facts implements runtime.Knowledge.
func (s *recordedState) Facts() *expr.Facts { return s.facts }

// Spent implements runtime.Knowledge.
func (s *recordedState) Spent(*runtime.Decision) trace.BudgetUsed { return trace.BudgetUsed{} }

// Sum implements runtime.Knowledge.
func (s *recordedState) Sum(_ *runtime.Decision, a runtime.Addend) (decimal.Decimal, error) {
	if sum, ok := s.sums[a.Total.Name].(jsonvalue.Number); ok {
		return jsonvalue.Decimal(sum), nil
	}
	return decimal.Zero, expr.ErrUnknown
}

func objectIn(text jsonvalue.Raw) jsonvalue.Object {
	value, _ := jsonvalue.Parse(text)
	object, _ := value.(jsonvalue.Object)
	return object
}

// missing returns what a step must be given to be decided as its record was.
func (s *recordedState) missing(step *Step, call *runtime.Call, r *trace.Record) runtime.Given {
	var given runtime.Given
	for fact := range s.staleFacts {
		given.Facts = with(given.Facts, fact, jsonvalue.Clone(s.facts.Values[fact]))
	}
	given.Called = slices.DeleteFunc(slices.Clone(s.called), func(tool string) bool { return s.hasCalled[tool] })
	if s.sums = objectIn(r.Totals); len(s.sums) == 0 {
		return given
	}
	// A record has each sum with its own call included, and the engine knows how much that is.
	for _, a := range runtime.Decide(s.ws, call, step.Now, s).Addends {
		sum, err := s.Sum(nil, a)
		before := sum.Sub(a.Amount)
		if err != nil || before.IsNegative() || before.Equal(s.ledgers[[2]string{a.Total.Name, a.Key}].Sum(step.Now, a.Total.Window)) {
			continue
		}
		var value any = jsonvalue.Number(before.String())
		if a.Total.Key != nil {
			value = jsonvalue.Object{a.Key: value}
		}
		given.Totals = with(given.Totals, a.Total.Name, value)
	}
	return given
}

func with(object jsonvalue.Object, name string, value any) jsonvalue.Object {
	changed := jsonvalue.Object{}
	maps.Copy(changed, object)
	changed[name] = value
	return changed
}

// played notes what a step that is kept did to the test's session.
func (s *recordedState) played(step *Step, answer *runtime.Answer, r *trace.Record) {
	clear(s.staleFacts)
	for _, tool := range step.Given.Called {
		s.hasCalled[tool] = true
	}
	d := answer.Decision
	ran := answer.Code == runtime.OK && d.Code == runtime.OK
	for _, a := range d.Addends {
		key := [2]string{a.Total.Name, a.Key}
		if sum, err := s.Sum(nil, a); err == nil && step.Given.Totals[a.Total.Name] != nil {
			s.ledgers[key] = runtime.Ledger{}.Add(d.Now, a.Total.Window, sum.Sub(a.Amount))
		}
		if ran {
			s.ledgers[key] = s.ledgers[key].Add(d.Now, a.Total.Window, a.Amount)
		}
	}
	if !ran {
		return
	}
	s.hasCalled[step.Tool] = true
	if step.Result == nil && len(r.Remembered) > 0 { // The test remembered a mock's answer, or nothing.
		for _, memory := range d.Tool.Remember {
			s.staleFacts[memory.Fact] = true
		}
	}
}

// follow takes in a record's effects. If the test was given its result, the test has them too.
func (s *recordedState) follow(r *trace.Record, hasResult bool) {
	if !succeeded(r) || s.ws.Versions(r.ToolName) == nil {
		return
	}
	if !slices.Contains(s.called, r.ToolName) {
		s.called = append(s.called, r.ToolName)
	}
	remembered := objectIn(r.Remembered)
	for _, fact := range s.ws.Facts {
		for _, change := range runtime.DecodeRemembered(remembered, fact, slices.Contains(s.ws.KeyedFacts, fact)) {
			if s.facts.Apply(change); !hasResult && !change.Skip {
				s.staleFacts[fact] = true
			}
		}
	}
}
