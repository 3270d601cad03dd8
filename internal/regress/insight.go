package regress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// ModelSummary is how one model did on all the questions.
type ModelSummary struct {
	Name    string `json:"name"`
	Model   string `json:"model"`
	Summary `json:",inline"`
	Usage   `json:",inline"`

	// Refused counts the refusals that no question expected. Repaired counts those of them after which the model
	// corrected its call and was allowed.
	Refused  int `json:"refused"`
	Repaired int `json:"repaired"`
}

// Confusion counts the runs in which one tool was called in place of another.
// An empty name is no tool.
type Confusion struct {
	Model    string `json:"model"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Count    int    `json:"count"`
}

// Route names the cheapest model that passed every question with a tag.
type Route struct {
	Tag       string         `json:"tag"`
	Questions int            `json:"questions"`
	Passed    map[string]int `json:"passed"` // by model
	Model     string         `json:"model"`  // empty if no model passed them all
	Cost      *float64       `json:"cost,omitzero"`
}

func summarise(subjects []subject, verdicts []Verdict) *Result {
	result := &Result{Questions: verdicts}
	confused := map[Confusion]int{}
	for _, s := range subjects {
		model := ModelSummary{Name: s.Name, Model: s.Model.Model}
		for i := range verdicts {
			v := &verdicts[i]
			if v.Model != s.Name {
				continue
			}
			result.Summary.count(v)
			model.count(v)
			model.add(v.Usage)
			for _, a := range v.attempts {
				model.countRepairs(v.Expected, a.calls)
			}
			for _, pair := range v.mixups {
				confused[pair]++
			}
		}
		model.price(s)
		result.Models = append(result.Models, model)
	}
	for pair, count := range confused {
		pair.Count = count
		result.Confusions = append(result.Confusions, pair)
	}
	slices.SortFunc(result.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Model, b.Model), cmp.Compare(a.Expected, b.Expected), cmp.Compare(a.Got, b.Got))
	})
	if len(subjects) > 1 {
		result.Routes = routes(subjects, verdicts)
	}
	return result
}

func (m *ModelSummary) countRepairs(expected []Pattern, calls []Call) {
	for _, call := range calls {
		if !call.Refused() || slices.ContainsFunc(expected, func(p Pattern) bool { return p.matches(call) }) {
			continue
		}
		m.Refused++
		if slices.ContainsFunc(calls, func(later Call) bool {
			return later.Step > call.Step && !later.Refused() && (later.Tool == call.Tool || call.Code == decide.UnknownTool)
		}) {
			m.Repaired++
		}
	}
}

// mixups pairs the expected tools that were not called with the called ones that were not expected.
func mixups(model string, expected []Pattern, calls []Call) (pairs []Confusion) {
	var missed, surplus []string
	for _, p := range expected {
		if !slices.Contains(missed, p.Tool) && !slices.ContainsFunc(calls, func(c Call) bool { return c.Tool == p.Tool }) {
			missed = append(missed, p.Tool)
		}
	}
	for _, c := range calls {
		if !slices.Contains(surplus, c.Tool) && !slices.ContainsFunc(expected, func(p Pattern) bool { return p.Tool == c.Tool }) {
			surplus = append(surplus, c.Tool)
		}
	}
	if expected != nil && len(expected) == 0 && len(surplus) > 0 {
		missed = []string{""}
	}
	for i, tool := range missed {
		pair := Confusion{Model: model, Expected: tool}
		if i < len(surplus) {
			pair.Got = surplus[i]
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func routes(subjects []subject, verdicts []Verdict) []Route {
	tags := map[string]bool{}
	for _, v := range verdicts {
		for _, tag := range v.Tags {
			tags[tag] = true
		}
	}
	routes := []Route{}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		route := Route{Tag: tag, Passed: map[string]int{}}
		for _, s := range subjects {
			var summary Summary
			var usage Usage
			for _, v := range verdicts {
				if v.Model == s.Name && slices.Contains(v.Tags, tag) {
					// Cassettes may hold different numbers of runs, so one run of each is compared.
					summary.count(&v)
					usage.add(Usage{InputTokens: v.InputTokens / int64(v.Runs), OutputTokens: v.OutputTokens / int64(v.Runs)})
				}
			}
			usage.price(s)
			route.Questions, route.Passed[s.Name] = summary.Passed+summary.Failed+summary.Stale, summary.Passed
			cheaper := route.Model == "" || usage.Cost != nil && (route.Cost == nil || *usage.Cost < *route.Cost)
			if summary.Passed == route.Questions && cheaper {
				route.Model, route.Cost = s.Name, usage.Cost
			}
		}
		routes = append(routes, route)
	}
	return routes
}

// uncovered returns the tools that no question expects a call of.
func uncovered(ws *workspace.Workspace, questions []*Question) []string {
	covered := map[string]bool{}
	for _, q := range questions {
		for _, p := range q.Expect.allCalls() {
			covered[p.Tool] = true
		}
	}
	return slices.DeleteFunc(ws.Written().Names(), func(name string) bool { return covered[name] })
}

// warnings describes the questions that cannot pass, or that would pass for the wrong reason.
func warnings(ws *workspace.Workspace, questions []*Question) (found []string) {
	for _, q := range questions {
		if q.recorded != nil {
			found = append(found, q.recorded.warnings()...)
			continue
		}
		var shown []string
		for _, tool := range decide.Tools(ws, q.Caller, sessionID) {
			shown = append(shown, tool.Name)
		}
		if expected := q.Expect.allCalls(); len(shown) == 0 {
			found = append(found, fmt.Sprintf("%s: the model is shown no tools; check the agent, the user's roles and the permits", q.ID))
		} else if at := slices.IndexFunc(expected, func(p Pattern) bool { return p.Code == "" && !slices.Contains(shown, p.Tool) }); at >= 0 {
			found = append(found, fmt.Sprintf("%s: expects %s, which this agent and user are not shown", q.ID, expected[at].Tool))
		}
	}
	return found
}
