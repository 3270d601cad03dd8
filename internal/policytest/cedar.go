package policytest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// RunCedar runs a test file of `cedar run-tests` with plain Cedar meaning. The
// schema and the template links may be nil. As under that command, a malformed
// test fails alone; only a broken file is a problem.
func RunCedar(tests, policies, schema, links *source.File, options Options) (*Result, source.Diagnostics) {
	plain, problems := policy.ParsePlain(policies, schema)
	if links != nil {
		problems = append(problems, policy.CheckLinks(links)...)
	}
	documents, more := source.ParseJSON(tests)
	if len(more) == 0 && (len(documents) != 1 || !documents[0].Is(source.List)) {
		more = append(more, tests.At(0).Error("invalid-value", "expected a list of tests",
			`write [{"request": ..., "entities": [], "decision": "allow", "reason": [], "num_errors": 0}]`))
	}
	if problems = append(problems, more...); len(problems) > 0 {
		return nil, problems
	}
	result := &Result{}
	var selected []*source.Node
	for i, n := range documents[0].Items {
		name := fmt.Sprintf("test %d", i+1)
		if named := n.Get("name"); named.Is(source.String) {
			name = cmp.Or(named.Text, name)
		}
		if options.selects(name) {
			selected = append(selected, n)
			result.Tests = append(result.Tests, Verdict{File: tests.Name, Line: n.Pos.Line, Name: name})
		}
	}
	parallel.Each(len(selected), func(i int) { result.Tests[i].conclude(checkCedar(plain, selected[i])) })
	result.count()
	return result, nil
}

// checkCedar returns why a test fails, or "".
func checkCedar(plain *policy.Plain, n *source.Node) string {
	var r source.Reader
	request := n.Get("request")
	if r.Require(n, "request", "entities", "decision", "reason", "num_errors") {
		r.Require(request, "principal", "action", "resource", "context")
	}
	if reason := n.Get("reason"); !reason.Absent() && !reason.Is(source.List) {
		r.Expected(reason, "a list of policy ids", "")
	}
	decision, reasons, errors := r.String(n.Get("decision")), r.Strings(n.Get("reason")), r.Int(n.Get("num_errors"), 0, 0)
	if written := n.Get("decision"); !written.Absent() && decision != Allow && decision != Deny {
		r.Expected(written, "allow or deny", "")
	}
	asked := policy.PlainRequest{
		Principal: r.String(request.Get("principal")), Action: r.String(request.Get("action")), Resource: r.String(request.Get("resource")),
		Context: request.Get("context").JSON(), Entities: n.Get("entities").JSON(),
	}
	if len(r.Problems) > 0 {
		return "the test is malformed: " + r.Problems[0].Message
	}
	answer, err := plain.Authorize(asked)
	if err != nil {
		return err.Error()
	}
	got := Deny
	if answer.Allow {
		got = Allow
	}
	var faults []string
	if got != decision || slices.ContainsFunc(reasons, func(id string) bool { return !slices.Contains(answer.Reasons, id) }) {
		faults = append(faults, "want "+by(decision, reasons)+", got "+by(got, answer.Reasons))
	}
	if len(answer.Errors) != errors {
		fault := fmt.Sprintf("want num_errors %d, got %d", errors, len(answer.Errors))
		faults = append(faults, strings.Join(append([]string{fault}, answer.Errors...), ": "))
	}
	return strings.Join(faults, "; ")
}
