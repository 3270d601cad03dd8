package policytest

import (
	"math"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Coverage is how much of the policies, contracts and tools the tests exercised.
// Each check is one point, and each condition and tool two.
type Coverage struct {
	Percent float64 `json:"percent"`
	Covered int     `json:"covered"`
	Total   int     `json:"total"`
	OK      bool    `json:"ok"` // the minimum is met

	Policies []CheckCoverage `json:"policies"`
	Rules    []CheckCoverage `json:"rules"`         // and result rules
	Keys     []CheckCoverage `json:"contract_keys"` // the other keys of contracts that decide
	Tools    []ToolCoverage  `json:"tools"`
}

// Checks returns the policies, the rules and the other keys.
func (c *Coverage) Checks() []CheckCoverage { return slices.Concat(c.Policies, c.Rules, c.Keys) }

// Place is where something is written.
type Place struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	SourceLine string `json:"-"`
}

func placeOf(pos source.Position) Place {
	return Place{File: pos.File.Name, Line: pos.Line, Column: pos.Column, SourceLine: pos.File.Line(pos.Line)}
}

// CheckCoverage is what the tests did with a policy, or with a part of a contract.
type CheckCoverage struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	Place
	Decided    int                 `json:"decided"` // calls
	Conditions []ConditionCoverage `json:"conditions"`
}

// ConditionCoverage counts the calls in which a condition came out each way.
type ConditionCoverage struct {
	Text string `json:"text"`
	Place
	True  int `json:"true"`
	False int `json:"false"`
}

// ToolCoverage counts the calls of a tool, in any version.
type ToolCoverage struct {
	Name string `json:"name"`
	Place
	Allowed int `json:"allowed"`
	Refused int `json:"refused"`
	// NeverAllowed means that the policies deny every call, so coverage does not ask for an allowed one.
	NeverAllowed bool `json:"never_allowed"`
}

func (r *runner) coverage(minimum float64) *Coverage {
	decisions := r.decisions()
	c := &Coverage{Policies: r.policyCoverage(decisions), Tools: r.toolCoverage(decisions)}
	for _, check := range r.termCoverage() {
		if check.Kind == KindRule || check.Kind == KindResultRule {
			c.Rules = append(c.Rules, check)
		} else {
			c.Keys = append(c.Keys, check)
		}
	}
	point := func(count int) {
		c.Total++
		c.Covered += min(count, 1)
	}
	for _, check := range c.Checks() {
		point(check.Decided)
		for _, condition := range check.Conditions {
			point(condition.True)
			point(condition.False)
		}
	}
	for _, tool := range c.Tools {
		if point(tool.Refused); !tool.NeverAllowed {
			point(tool.Allowed)
		}
	}
	c.Percent, c.OK = score(c.Covered, c.Total, minimum)
	return c
}

// score rounds down, so that 100% is shown only when nothing is missing.
func score(part, whole int, minimum float64) (percent float64, met bool) {
	if whole == 0 {
		return 100, true
	}
	return math.Floor(1000*float64(part)/float64(whole)) / 10, 100*float64(part) >= minimum*float64(whole)
}

func (r *runner) policyCoverage(decisions []*decide.Decision) []CheckCoverage {
	tally, decided := analysis.NewTally(), map[string]int{}
	for _, d := range decisions {
		if d.Request == nil || d.Code == decide.InvalidArguments {
			continue
		}
		for _, request := range d.Requests {
			tally.Add(d.Tool.Policy, request)
		}
		if d.Err == nil {
			for _, id := range d.Policies {
				decided[id]++
			}
		}
	}
	var checks []CheckCoverage
	for _, p := range r.ws.Policies.Policies {
		check := CheckCoverage{Kind: KindPolicy, ID: p.ID, Place: placeOf(p.Pos), Decided: decided[p.ID]}
		for _, count := range tally.Of(p) {
			check.Conditions = append(check.Conditions, ConditionCoverage{count.Text, placeOf(count.Pos), count.True, count.False})
		}
		checks = append(checks, check)
	}
	return checks
}

func (r *runner) decisions() (all []*decide.Decision) {
	for _, got := range slices.Concat(r.outcomes...) {
		all = append(all, got.first.Decision)
	}
	return all
}

func (r *runner) termCoverage() []CheckCoverage {
	terms := slices.DeleteFunc(r.terms(), func(t *term) bool { return t.observe == nil })
	checks, ofTool := make([]CheckCoverage, len(terms)), map[*workspace.Tool][]int{}
	for i, t := range terms {
		checks[i] = CheckCoverage{Kind: t.kind, ID: t.id, Place: placeOf(t.pos)}
		if t.condition != nil {
			checks[i].Conditions = []ConditionCoverage{{Text: strings.Join(strings.Fields(t.condition.Source), " "), Place: placeOf(t.condition.Pos)}}
		}
		for _, tool := range t.tools {
			ofTool[tool] = append(ofTool[tool], i)
		}
	}
	for _, outcomes := range r.outcomes {
		added := map[string]bool{}
		for _, got := range outcomes {
			for _, i := range ofTool[got.first.Decision.Tool] {
				checks[i].count(terms[i].observe(got, added))
			}
			for _, addend := range got.first.Decision.Addends {
				added[addend.Total.Name] = added[addend.Total.Name] || got.ran && addend.Amount.IsPositive()
			}
		}
	}
	return checks
}

func (c *CheckCoverage) count(acted bool, held policy.Truth) {
	if acted {
		c.Decided++
	}
	if len(c.Conditions) > 0 && held == policy.Always {
		c.Conditions[0].True++
	} else if len(c.Conditions) > 0 && held == policy.Never {
		c.Conditions[0].False++
	}
}

func (r *runner) toolCoverage(decisions []*decide.Decision) []ToolCoverage {
	allowed, refused := map[string]int{}, map[string]int{}
	for _, d := range decisions {
		if d.Code == decide.OK {
			allowed[d.Tool.Name]++
		} else if d.Tool != nil && d.Code != "" {
			refused[d.Tool.Name]++
		}
	}
	var tools []ToolCoverage
	for _, name := range r.ws.Written().Names() {
		tool := ToolCoverage{Name: name, Allowed: allowed[name], Refused: refused[name], NeverAllowed: true}
		for _, version := range r.ws.Versions(name) {
			tool.Place, tool.NeverAllowed = placeOf(version.Pos()), tool.NeverAllowed && analysis.AlwaysDenies(version.Policy)
		}
		tools = append(tools, tool)
	}
	return tools
}
