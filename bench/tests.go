package main

import (
	"context"
	"fmt"
	"strings"
)

// tester is a command that runs the suite, and what it prints if every test passed.
type tester struct {
	name   string
	args   []string
	passed string
	absent error
	target target
}

// policyTests runs one suite, written for each of three tools, as whole processes.
func policyTests(ctx context.Context, b *bench) error {
	tests := b.size(5000, 1000)
	dir, err := b.folder("tests", suite(tests))
	if err != nil {
		return err
	}
	side := func(t tester) func() (*process, error) {
		return func() (*process, error) { return b.runTests(ctx, dir, t) }
	}
	work := count(tests) + " policy tests"
	sides := []func() (*process, error){side(tester{name: "Dogwood", args: []string{b.dogwood, "test"}, passed: fmt.Sprintf(": %d passed, 0 failed", tests)})}
	var peers []tester
	for _, peer := range peerTesters(tests) {
		if peer.absent != nil {
			b.notRun(work, peer.name, peer.absent)
			continue
		}
		peers, sides = append(peers, peer), append(sides, side(peer))
	}
	runs, err := interleave(b.rounds(5), sides...)
	if err != nil {
		return err
	}
	ours := each(runs[0], (*process).seconds)
	for i, peer := range peers {
		theirs := each(runs[1+i], (*process).seconds)
		b.add(row{work: work, ours: ours.in(" s"), beside: peer.name + ": " + theirs.in(" s"), result: theirs.over(ours), unit: "× as fast", target: peer.target})
	}
	return nil
}

func peerTesters(tests int) []tester {
	opa, noOPA := program("opa")
	cedar, noCedar := program("cedar")
	opaPassed, cedarPassed := fmt.Sprintf("PASS: %d/%[1]d", tests), fmt.Sprintf("results: %d passed, 0 failed", tests)
	return []tester{
		{"`opa test`, a rule for each test", []string{opa, "test", "--timeout", "5m", "opa/tools.rego", "opa/rules"}, opaPassed, noOPA, atLeast(10)},
		{"`opa test`, one rule over a table", []string{opa, "test", "--timeout", "5m", "opa/tools.rego", "opa/table"}, opaPassed, noOPA, atLeast(10)},
		{"`cedar run-tests`", []string{cedar, "run-tests", "--policies", "policies/all.cedar", "--tests", "cedar.json"}, cedarPassed, noCedar, atLeast(1)},
	}
}

func (b *bench) runTests(ctx context.Context, dir string, t tester) (*process, error) {
	p, err := b.run(ctx, inDir(dir, t.args...), 0)
	if err != nil {
		return nil, err
	}
	output, err := p.output()
	if err == nil && !strings.Contains(output, t.passed) {
		err = mismatch("%s did not print %q, but %q", t.name, t.passed, output[max(0, len(output)-200):])
	}
	return p, err
}

const suiteTools = 30

// suite writes a permit and a forbid for each tool, and tests that reach every
// condition, as a Dogwood workspace, as Rego in both of OPA's styles, and as a test file of Cedar's.
func suite(tests int) map[string]string {
	var contracts, cedar, rego, ourTests, regoTests strings.Builder
	rego.WriteString("package tools\n\ndefault allow := false\n\nallow if {\n\tpermit\n\tnot forbid\n}\n")
	for tool := range suiteTools {
		fmt.Fprintf(&contracts, suiteContract, tool)
		fmt.Fprintf(&cedar, suiteCedar, tool)
		fmt.Fprintf(&rego, suiteRego, tool)
	}
	ourTests.WriteString("defaults: {agent: analyst, user: {id: u1, roles: [analyst]}}\ntests:\n")
	regoTests.WriteString("package tools\n")
	cedarTests, regoTable := make([]string, tests), make([]string, tests)
	for n := range tests {
		tool, rows, table := n%suiteTools, 1+n*37%1500, []string{"orders", "customers", "refunds", "salaries"}[n/suiteTools%4]
		decision, not := "allow", ""
		if rows > 1000 || table == "salaries" {
			decision, not = "deny", "not "
		}
		args := fmt.Sprintf(`{"rows": %d, "table": %q}`, rows, table)
		fmt.Fprintf(&ourTests, "  - name: case %d\n    tool: tool_%d\n    args: {rows: %d, table: %s}\n    expect: %s\n", n, tool, rows, table, decision)
		input := fmt.Sprintf(suiteRegoInput, tool, args)
		fmt.Fprintf(&regoTests, "\ntest_case_%d if {\n\t%sallow with input as %s\n}\n", n, not, input)
		regoTable[n] = fmt.Sprintf(`"case %d": {"input": %s, "allow": %t}`, n, input, decision == "allow")
		cedarTests[n] = fmt.Sprintf(suiteCedarTest, n, tool, args, decision)
	}
	return map[string]string{
		"contracts/all.yaml": contracts.String(), "policies/all.cedar": cedar.String(), "tests/all.yaml": ourTests.String(),
		"opa/tools.rego": rego.String(), "opa/rules/tools_test.rego": regoTests.String(),
		"opa/table/tools_test.rego": suiteRegoTable, "opa/table/data.json": `{"cases": {` + strings.Join(regoTable, ",\n") + "}}",
		"cedar.json": "[" + strings.Join(cedarTests, ",\n") + "]",
	}
}

const (
	suiteContract = `---
name: tool_%d
version: 1
description: Reads rows of a table.
permission: read
input_schema: {type: object, properties: {rows: {type: integer}, table: {type: string}}, required: [rows, table]}
`
	suiteCedar = `permit (principal == Agent::"analyst", action, resource == Tool::"tool_%d")
when { context.rows <= 1000 && principal.user.roles.contains("analyst") };
forbid (principal, action, resource == Tool::"tool_%[1]d") when { context.table == "salaries" };
`
	suiteRego = `
permit if {
	input.agent == "analyst"
	input.tool == "tool_%d"
	input.args.rows <= 1000
	"analyst" in input.user.roles
}

forbid if {
	input.tool == "tool_%[1]d"
	input.args.table == "salaries"
}
`
	suiteRegoInput = `{"agent": "analyst", "user": {"roles": ["analyst"]}, "tool": "tool_%d", "args": %s}`
	suiteRegoTable = `package tools

test_cases[name] if {
	some name, case in data.cases
	allow == case.allow with input as case.input
}
`
	suiteCedarTest = `{"name": "case %d", "request": {"principal": "Agent::\"analyst\"", "action": "Action::\"invokeTool\"", "resource": "Tool::\"tool_%d\"", "context": %s},
 "entities": [{"uid": {"type": "Agent", "id": "analyst"}, "attrs": {"user": {"roles": ["analyst"]}}, "parents": []}],
 "decision": %q, "reason": [], "num_errors": 0}`
)
