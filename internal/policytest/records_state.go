package policytest

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// recordedState tracks the state of a recorded session beside the state of the test that is built from it. Where
// the two differ, the next step is given the recorded state.
type recordedState struct {
	session.State                  // of the recorded session
	sums          jsonvalue.Object // the totals that the current record's decision saw

	test       session.State // the test's totals, and the tools that it has called
	staleFacts map[string]bool
	edited     []string // facts whose definition has changed, and that need results which the test lacks
}

func newRecordedState(ws *workspace.Workspace) recordedState {
	return recordedState{
		State: session.State{Session: &session.Session{}, Workspace: ws},
		test:  session.State{Session: &session.Session{}, Workspace: ws, Wide: session.MemoryLedgers{}}, staleFacts: map[string]bool{},
	}
}

// Sum implements decide.Knowledge.
func (s *recordedState) Sum(_ *decide.Decision, a decide.Addend) (decimal.Decimal, error) {
	if sum, ok := s.sums[a.Total.Name].(jsonvalue.Number); ok {
		return jsonvalue.Decimal(sum), nil
	}
	return decimal.Zero, jsonvalue.NotRecorded
}

func objectIn(text jsonvalue.Raw) jsonvalue.Object {
	value, _ := jsonvalue.Parse(text)
	object, _ := value.(jsonvalue.Object)
	return object
}

// missing returns what a step must be given to be decided as its record was.
func (s *recordedState) missing(step *Step, r *trace.Record) (given session.Given) {
	for fact := range s.staleFacts {
		value := s.Facts(&decide.Call{}).Get(fact)
		if keyed, ok := value.(expr.Lookup); ok {
			value = keyed.All()
		}
		if _, unknown := value.(jsonvalue.Unknown); unknown {
			value = nil
		}
		given.Facts = with(given.Facts, fact, value)
	}
	given.Called = slices.DeleteFunc(slices.Clone(s.Succeeded), func(tool string) bool { return slices.Contains(s.test.Succeeded, tool) })
	if s.sums = objectIn(r.Totals); len(s.sums) == 0 {
		return given
	}
	// A record has each sum with its own call included, and the engine knows how much that is.
	call, options := callFor(s.Workspace, step)
	d := decide.Decide(s.Workspace, call, step.Now, s, options)
	for _, a := range d.Addends {
		sum, err := s.Sum(d, a)
		if inTest, _ := s.test.Sum(d, a); err != nil || sum.LessThan(a.Amount) || sum.Equal(inTest) {
			continue
		}
		var value any = jsonvalue.Number(sum.Sub(a.Amount).String())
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
	d := answer.Decision
	if s.test.Give(step.Given, d.Now) != nil || answer.Code != decide.OK || d.Code != decide.OK {
		return
	}
	session.Apply(s.test, d, session.Started, nil)
	session.Apply(s.test, d, trace.Succeeded, nil)
	if step.Result == nil && len(r.Remembered) > 0 { // The test remembered a mock's answer, or nothing.
		for _, memory := range d.Tool.Remember {
			s.staleFacts[memory.Fact] = true
		}
	}
}

// follow applies a record's effects to the recorded session. If the test's step was given the record's result, the
// test has the same effects.
func (s *recordedState) follow(r *trace.Record, hasResult bool) {
	ws := s.Workspace
	if r.Ending != trace.Succeeded || ws.VersionsFor(r.ToolName) == nil {
		return
	}
	var changes []session.Change
	remembered := objectIn(r.Remembered)
	for _, fact := range ws.Facts {
		for _, change := range session.DecodeRemembered(remembered, fact, slices.Contains(ws.KeyedFacts, fact)) {
			if changes = append(changes, change); !hasResult && !change.Skip {
				s.staleFacts[fact] = true
			}
		}
	}
	tool := workspace.Highest(ws.VersionsFor(r.ToolName), contract.Pin{})
	for _, memory := range tool.Remember {
		fact := graph.Entry{Variable: graph.Facts, Name: memory.Fact}
		isNew := r.Definitions != nil && r.Definitions[fact.String()] == ""
		if !hasResult && memory.Reads(graph.Result) && (isNew || !ws.Graph.IsCurrent(tool, fact, r.Definitions)) {
			s.edited = append(s.edited, memory.Fact)
		}
	}
	session.Apply(s.State, &decide.Decision{Call: &decide.Call{}, Tool: tool, Now: r.Timestamp.Time()}, r.Ending, changes)
}

// editedFactOf names a fact that a step's checks read and that the test cannot have, if there is one.
func (s *recordedState) editedFactOf(answer *runtime.Answer) string {
	for _, fact := range s.edited {
		if answer != nil && answer.Decision.Tool != nil && s.Workspace.Graph.Reads(answer.Decision.Tool).Has(graph.Facts, fact) {
			return fact
		}
	}
	return ""
}
