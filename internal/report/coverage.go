package report

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policytest"
)

func coverageSummary(c *policytest.Coverage, minimum float64) string {
	var policies, rules, keys, conditions, tools [2]int // each holds the number covered, and the total
	count := func(kind *[2]int, covered bool) {
		if kind[1]++; covered {
			kind[0]++
		}
	}
	for i, check := range c.Checks() {
		switch {
		case i < len(c.Policies):
			count(&policies, check.Decided > 0)
		case i < len(c.Policies)+len(c.Rules):
			count(&rules, check.Decided > 0)
		default:
			count(&keys, check.Decided > 0)
		}
		for _, condition := range check.Conditions {
			count(&conditions, conditionGap(condition) == "")
		}
	}
	for _, tool := range c.Tools {
		count(&tools, toolGap(tool) == "")
	}
	return fmt.Sprintf("coverage %v%%: policies %d/%d, rules %d/%d, contract keys %d/%d, conditions %d/%d, tools %d/%d%s", c.Percent,
		policies[0], policies[1], rules[0], rules[1], keys[0], keys[1], conditions[0], conditions[1], tools[0], tools[1], belowMinimum(c.OK, minimum))
}

func conditionGap(c policytest.ConditionCoverage) string {
	switch {
	case c.True == 0 && c.False == 0:
		return "was never reached"
	case c.True == 0:
		return "was never true"
	case c.False == 0:
		return "was never false"
	}
	return ""
}

func toolGap(tool policytest.ToolCoverage) string {
	switch {
	case tool.Allowed == 0 && tool.Refused == 0:
		return "has no test"
	case tool.Allowed == 0 && !tool.NeverAllowed:
		return "has no test in which it is allowed"
	case tool.Refused == 0:
		return "has no test in which it is refused"
	}
	return ""
}

// gap is something that no test exercised.
type gap struct {
	policytest.Place
	id, message string
}

// uncoveredMessages has the message, by kind of check, for a check that no test exercised.
var uncoveredMessages = map[string]string{
	policytest.KindPolicy: "decided no test", policytest.KindConfirm: "asked a person in no test",
	policytest.KindRoles: "refused no test", policytest.KindOwner: "refused no test", policytest.KindTenant: "refused no test",
	policytest.KindFact: "was stored in no test", policytest.KindLabel: "was taken in no test",
	policytest.KindTotal: "was carried from one call to the next in no test",
}

func gapsIn(c *policytest.Coverage) []gap {
	var gaps []gap
	for _, check := range c.Checks() {
		name := check.ID
		if check.Kind == policytest.KindPolicy || uncoveredMessages[check.Kind] == "" { // The id of a contract key's check already names its kind.
			name = check.Kind + " " + name
		}
		if check.Decided == 0 && (check.Kind == policytest.KindPolicy || len(check.Conditions) == 0) {
			gaps = append(gaps, gap{check.Place, check.ID, name + " " + uncoveredMessages[check.Kind]})
		}
		for _, condition := range check.Conditions {
			missing := conditionGap(condition)
			if uncoveredMessages[check.Kind] == "" && check.Decided == 0 {
				missing += ", so the rule decided no test"
			}
			if missing != "" {
				gaps = append(gaps, gap{condition.Place, check.ID, fmt.Sprintf("%s: %s %s", name, Clip(condition.Text, 100), missing)})
			}
		}
	}
	for _, tool := range c.Tools {
		if missing := toolGap(tool); missing != "" {
			gaps = append(gaps, gap{tool.Place, tool.Name, fmt.Sprintf("tool %s %s", tool.Name, missing)})
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return gaps
}

func coverageGaps(p *Printer, c *policytest.Coverage) {
	gaps := gapsIn(c)
	for i, g := range gaps {
		p.Linef("%s %s:%d %s", p.paint(caution, "UNCOVERED"), Safe(g.File), g.Line, Clip(g.message, 400))
		if next := i + 1; next == len(gaps) || gaps[next].File != g.File || gaps[next].Line != g.Line {
			p.Linef("%5d | %s\n", g.Line, Clip(strings.ReplaceAll(g.SourceLine, "\t", " "), 160))
		}
	}
}

func coverageCases(c *policytest.Coverage) []Case {
	var cases []Case
	for _, g := range gapsIn(c) {
		cases = append(cases, Case{
			Name: g.id, Rule: "uncovered", Outcome: Warned, File: g.File, Line: g.Line, Column: g.Column, Message: g.message,
		})
	}
	return cases
}

// LCOV writes coverage as an LCOV tracefile, and flushes. Each check is
// a function, and a condition two branches. Paths start with dir.
func LCOV(p *Printer, c *policytest.Coverage, dir string) error {
	files := map[string][]policytest.CheckCoverage{}
	for _, check := range c.Checks() {
		files[check.File] = append(files[check.File], check)
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		p.Linef("TN:\nSF:%s", Safe(filepath.ToSlash(filepath.Join(dir, file))))
		lcovFile(p, files[file])
		p.Linef("end_of_record")
	}
	return p.Flush()
}

func lcovFile(p *Printer, checks []policytest.CheckCoverage) {
	// A line is as covered as the least covered thing on it.
	lines := map[int]int{}
	mark := func(line, hits int) {
		if earlier, seen := lines[line]; !seen || hits < earlier {
			lines[line] = hits
		}
	}
	decided := 0
	for _, check := range checks {
		name := strings.ReplaceAll(Safe(check.ID), ",", ";")
		p.Linef("FN:%d,%s\nFNDA:%d,%s", check.Line, name, check.Decided, name)
		mark(check.Line, check.Decided)
		decided += min(check.Decided, 1)
	}
	p.Linef("FNF:%d\nFNH:%d", len(checks), decided)

	blocks, taken := 0, 0
	for _, check := range checks {
		for _, condition := range check.Conditions {
			mark(condition.Line, condition.True+condition.False)
			for branch, hits := range []int{condition.True, condition.False} {
				if condition.True+condition.False == 0 {
					p.Linef("BRDA:%d,%d,%d,-", condition.Line, blocks, branch)
				} else {
					p.Linef("BRDA:%d,%d,%d,%d", condition.Line, blocks, branch, hits)
				}
				taken += min(hits, 1)
			}
			blocks++
		}
	}
	p.Linef("BRF:%d\nBRH:%d", 2*blocks, taken)

	hit := 0
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		p.Linef("DA:%d,%d", line, lines[line])
		hit += min(lines[line], 1)
	}
	p.Linef("LF:%d\nLH:%d", len(lines), hit)
}
