package policytest

import (
	"math"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Coverage is how much of the policies, rules and tools the tests exercised.
// Each policy and rule is one point, and each condition and tool two.
type Coverage struct {
	Percent float64 `json:"percent"`
	Covered int     `json:"covered"`
	Total   int     `json:"total"`
	OK      bool    `json:"ok"` // the minimum is met

	Policies []CheckCoverage `json:"policies"`
	Rules    []CheckCoverage `json:"rules"`
	Tools    []ToolCoverage  `json:"tools"`
}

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

// CheckCoverage is what the tests did with a policy or a rule.
type CheckCoverage struct {
	ID string `json:"id"`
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
	// NeverAllowed means that the policies deny every call, so none is asked for.
	NeverAllowed bool `json:"never_allowed"`
}

func (r *runner) coverage(minimum float64) *Coverage {
	decisions := slices.Concat(r.decisions...)
	c := &Coverage{Policies: r.policyCoverage(decisions), Rules: r.ruleCoverage(decisions), Tools: r.toolCoverage(decisions)}
	point := func(count int) {
		c.Total++
		c.Covered += min(count, 1)
	}
	for _, check := range slices.Concat(c.Policies, c.Rules) {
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

// score rounds down, so that only all of a thing is 100%.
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
		if tally.Add(d.Tool.Policy, d.Request); d.Err == nil {
			for _, id := range d.Policies {
				decided[id]++
			}
		}
	}
	var checks []CheckCoverage
	for _, p := range r.ws.Policies.Policies {
		check := CheckCoverage{ID: p.ID, Place: placeOf(p.Pos), Decided: decided[p.ID]}
		for _, count := range tally.Of(p) {
			check.Conditions = append(check.Conditions, ConditionCoverage{count.Text, placeOf(count.Pos), count.True, count.False})
		}
		checks = append(checks, check)
	}
	return checks
}

// rules returns each rule once, although a match document gives it to many tools.
func (r *runner) rules() []*contract.Rule {
	var rules []*contract.Rule
	seen := map[*source.Node]bool{}
	for _, tool := range r.ws.Tools {
		for _, rule := range tool.Rules {
			if !seen[rule.Node] {
				rules, seen[rule.Node] = append(rules, rule), true
			}
		}
	}
	return rules
}

// rulesRun returns the rules that a decision evaluated. All but its Rule held.
func rulesRun(d *decide.Decision) []*contract.Rule {
	switch {
	case d.Stage != decide.StageRules && d.Stage != decide.StagePolicy:
		return nil
	case d.Rule != nil:
		return d.Tool.Rules[:slices.Index(d.Tool.Rules, d.Rule)+1]
	}
	return d.Tool.Rules
}

func (r *runner) ruleCoverage(decisions []*decide.Decision) []CheckCoverage {
	held, refused := map[*source.Node]int{}, map[*source.Node]int{}
	for _, d := range decisions {
		for _, rule := range rulesRun(d) {
			if rule != d.Rule {
				held[rule.Node]++
			} else if d.Err == nil && d.Code == decide.RuleViolation {
				refused[rule.Node]++
			}
		}
	}
	var checks []CheckCoverage
	for _, rule := range r.rules() {
		text := strings.Join(strings.Fields(rule.Check.Source), " ")
		checks = append(checks, CheckCoverage{
			ID: rule.ID, Place: placeOf(rule.Node.Pos), Decided: refused[rule.Node],
			Conditions: []ConditionCoverage{{text, placeOf(rule.Check.Pos), held[rule.Node], refused[rule.Node]}},
		})
	}
	return checks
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
