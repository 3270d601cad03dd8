package policytest

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// someMonday is the time given to a generated test that needs a time and has none.
var someMonday = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// sequences yields tests of two calls, for a mutant that changes what one call stores for later ones. The first
// call stores, with or without changes, and the second reads.
func (r *runner) sequences(t *trial, writers []seed) iter.Seq[*Test] {
	entry, readers := t.term.stores, r.readers(t.term.stores)
	var pairs []seed
	for _, writer := range writers {
		if entry.Variable == graph.Totals {
			pairs = append(pairs, r.standalone(writer, entry))
		}
		for _, reader := range readers {
			if entry.Variable != graph.Totals || reader.tool != writer.tool {
				pairs = append(pairs, asLookupFor(r.standalone(writer, entry), r.standalone(reader, entry), reader.facts()[entry.Name])...)
			}
		}
	}
	return r.candidates(t, pairs)
}

// readers returns calls that read an entry. Calls whose session held the entry come first.
func (r *runner) readers(entry graph.Entry) []seed {
	const most = 6
	tools := map[*workspace.Tool]*workspace.Tool{}
	for _, tool := range r.ws.Graph.Readers(entry.Variable, entry.Name) {
		tools[tool] = tool
	}
	lacks := func(s seed) int {
		facts, _ := s.facts()[entry.Name].(jsonvalue.Object)
		if s.decision != nil && (slices.Contains(s.decision.Variables.Labels, entry.Name) || len(facts) > 0) {
			return 0
		}
		return 1
	}
	seeds := r.seeds(tools, lacks)
	slices.SortStableFunc(seeds, func(a, b seed) int { return lacks(a) - lacks(b) })
	return seeds[:min(len(seeds), most)]
}

// standalone returns a seed that needs no steps before it. Its step is given the state that its session
// had, except for one entry.
func (r *runner) standalone(s seed, except graph.Entry) seed {
	step, reads := *s.step, r.ws.Graph.Reads(s.tool)
	needs := func(variable, name string) bool {
		return reads.Has(variable, name) && except != graph.Entry{Variable: variable, Name: name}
	}
	step.Session, step.Trace, step.Given.Totals, step.Given.Facts = "", "", nil, nil
	for name, value := range s.facts() {
		if needs(graph.Facts, name) && len(jsonvalue.Unknowns(value)) == 0 {
			step.Given.Facts = with(step.Given.Facts, name, value)
		}
	}
	if s.decision != nil {
		had := s.decision.Variables
		step.Given.Called = slices.DeleteFunc(slices.Clone(had.Called), func(name string) bool { return !needs(graph.Called, name) })
		step.Given.Labels = slices.DeleteFunc(slices.Clone(had.Labels), func(name string) bool { return !needs(graph.Labels, name) })
	}
	s.before, s.step, s.then = nil, &step, &step
	return s
}

// asLookupFor turns the writer's call into the look-up that comes before the reader's: it gets the same caller, and
// the same values for shared arguments. It returns a seed for each result to try, which are the writer's own result
// and the fact that the reader had.
func asLookupFor(writer, reader seed, fact any) (seeds []seed) {
	step, args := *writer.step, objectIn(writer.step.Args)
	step.Caller.User, step.Caller.Tenant, step.Now = reader.step.Caller.User, reader.step.Caller.Tenant, reader.step.Now
	for name, value := range objectIn(reader.step.Args) {
		if _, shared := args[name]; shared {
			args[name] = value
		}
	}
	step.Args = jsonvalue.Encode(args)
	results := []jsonvalue.Raw{step.Result}
	if entries, ok := fact.(jsonvalue.Object); ok && len(entries) > 0 {
		results = append(results, jsonvalue.Encode(entries[jsonvalue.Keys(entries)[0]]), jsonvalue.Encode(fact))
	}
	for _, step.Result = range results {
		writer.step, writer.then = new(step), reader.step
		seeds = append(seeds, writer)
	}
	return seeds
}

// follower returns the second call of a sequence. If the seed is followed by itself, the second call is a copy of
// the first, including its changes.
func follower(s seed, first *Step, m mutation) *Step {
	second := *s.then
	if s.then == s.step {
		second = *first
	}
	second.Want, second.Result, second.Error, second.Given.Totals = Want{}, nil, "", nil
	if id, ok := objectIn(second.Args)["request_id"].(string); ok {
		second.rename(&id)
	} else if second.RequestID != "" {
		second.rename(&second.RequestID)
	}
	if m.later > 0 {
		first.Now = cmp.Or(first.Now, someMonday)
		second.Now = first.Now.Add(m.later)
	}
	if m.apart != nil {
		m.apart(&second)
	}
	return &second
}

// rename gives an id another value, also wherever the step's arguments and facts hold it.
func (s *Step) rename(id *string) {
	old, now := *id, another(*id)
	var renamed func(any) any
	renamed = func(value any) any {
		switch value := value.(type) {
		case string:
			if value == old {
				return now
			}
		case []any:
			list := make([]any, len(value))
			for i, item := range value {
				list[i] = renamed(item)
			}
			return list
		case jsonvalue.Object:
			object := jsonvalue.Object{}
			for key, item := range value {
				object[renamed(key).(string)] = renamed(item)
			}
			return object
		}
		return value
	}
	if *id = now; old != "" {
		s.Args, s.Given.Facts = jsonvalue.Encode(renamed(objectIn(s.Args))), renamed(s.Given.Facts).(jsonvalue.Object)
	}
}

// another changes an id's last character, so that it keeps any form that a schema asks for.
func another(id string) string {
	if id == "" {
		return "other"
	}
	runes := []rune(id)
	if last := &runes[len(runes)-1]; strings.ContainsRune("9fFzZ", *last) {
		*last--
	} else {
		*last++
	}
	return string(runes)
}
