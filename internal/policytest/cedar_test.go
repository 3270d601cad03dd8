package policytest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestCedarSamples(t *testing.T) {
	dir := testenv.Shared(t, "data/cedar/cli-run-tests")
	read := func(sample, name string) *source.File {
		if name == "" {
			return nil
		}
		file, problems := source.ReadPath(filepath.Join(dir, sample, name))
		if file == nil {
			t.Fatal(problems)
		}
		return file
	}
	type sample struct{ dir, policies, tests, failure string }
	everywhere := []sample{
		{"sample1", "policy.cedar", "tests-named.json", ""},
		{"sample1", "policy.cedar", "tests-fail.json", "want allow by missing-policy, got deny"},
		{"sample1", "policy.cedar", "tests-missing-reason.json", "want deny by missing-policy, got deny"},
		{"sample1", "policy.cedar", "tests-unexpected-error.json", "missing-policy"},
		{"sample1", "policy.cedar", "tests-format-error.json", "request is missing"},
		{"sample1", "policy.cedar", "tests-format-error2.json", "expected a list of tests"},
		{"sample2", "policy.cedar", "tests-unexpected-error.json", "want num_errors 0, got 1"},
		{"sample10", "policy.cedar", "tests-error.json", "want num_errors 0, got 1: not-too-hungry"},
	}
	for _, n := range "1234679" {
		everywhere = append(everywhere, sample{"sample" + string(n), "policy.cedar", "tests-combined.json", ""})
	}
	check := func(s sample, schema string) {
		result, problems := RunCedar(read(s.dir, s.tests), read(s.dir, s.policies), read(s.dir, schema), nil, Options{})
		got := problems.Error()
		if result != nil {
			for _, verdict := range result.Tests {
				got += verdict.Message
			}
		}
		if passed := result != nil && result.OK() && len(result.Tests) > 0; passed != (s.failure == "") || !strings.Contains(got, s.failure) {
			t.Errorf("%+v with %q: %s", s, schema, got)
		}
	}
	for _, s := range everywhere {
		check(s, "")
		check(s, "schema.cedarschema")
	}
	for _, schema := range []string{"schema.cedarschema", "schema.cedarschema.json"} {
		check(sample{"sample11", "valid_policy.cedar", "test-schema-error.json", "request does not fit the schema"}, schema)
		check(sample{"sample11", "invalid_policy.cedar", "test-policy-error.json", "policies do not fit the schema"}, schema)
	}
}

func TestCedarPoliciesInJSONAndTemplates(t *testing.T) {
	const (
		scope     = `"principal": {"op": "All"}, "action": {"op": "All"}, "resource": {"op": "All"}`
		permit    = `{"effect": "permit", ` + scope + `, "conditions": [], "annotations": {"id": "unused"}}`
		forbid    = `{"effect": "forbid", ` + scope + `, "conditions": [{"kind": "when", "body": {".": {"left": {"Var": "context"}, "attr": "late"}}}]}`
		template  = `{"effect": "forbid", "principal": {"op": "==", "slot": "?principal"}, "action": {"op": "All"}, "resource": {"op": "All"}, "conditions": []}`
		text      = "permit (principal, action, resource);\n"
		schema    = "entity U; action a appliesTo {principal: U, resource: U, context: {late: Bool}};"
		templates = ": error: policy templates and their links are not supported, because cedar-go"
	)
	file := func(name, text string) *source.File { return &source.File{Name: name, Text: text} }
	// The test expects a reason that no policy is, so that its failure tells what was decided.
	tests := file("t", `[{"request": {"principal": "U::\"u\"", "action": "Action::\"a\"", "resource": "U::\"r\"", "context": {"late": true}},
		"entities": [], "decision": "allow", "reason": ["none"], "num_errors": 0}]`)
	for _, c := range []struct{ policies, links, want string }{
		{permit, "", "got allow by JSON policy"},
		{`{"staticPolicies": {"all": ` + permit + `}}`, "[]", "got allow by all"},
		{`{"staticPolicies": {"all": ` + permit + `, "late": ` + forbid + `}, "templates": {}, "templateLinks": []}`, "", "got deny by late"},
		{strings.Replace(forbid, "late", "early", 1), "", "the policies do not fit the schema"},
		{`{"staticPolicies": {"all": ` + permit + `,` + "\n" + `"bad": {"effect": "allow"}}}`, "", "p:2:8: error: not a Cedar policy in JSON: unknown effect"},
		{`{"staticPolicies": {}, "effect": "permit"}`, "", "p:1:1: error: not a Cedar policy set in JSON"},
		{`{}`, "", "p:1:1: error: not a Cedar policy in JSON"},
		{permit + "\n" + forbid, "", "p:2:1: error: the file holds more than one JSON value"},
		{`{"staticPolicies": {}, "templates": {"t": ` + template + `}}`, "", "p:1:37" + templates},
		{`{"staticPolicies": {}, "templateLinks": [{}]}`, "", "p:1:41" + templates},
		{template, "", "p:1:56" + templates},
		{text + "forbid (principal == ?principal, action, resource);", "", "p:2:22" + templates},
		{text, `[{"template_id": "t", "link_id": "l", "args": {}}]`, "l:1:2" + templates},
		{text, `{}`, "l:1:1: error: expected a list of template links"},
	} {
		result, problems := RunCedar(tests, file("p", c.policies), file("s", schema), file("l", c.links), Options{})
		got := problems.Error()
		if result != nil {
			got = result.Tests[0].Message
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot %s\nwant %s", c.policies, got, c.want)
		}
	}
}

func TestACedarContextIsReadThroughTheSchema(t *testing.T) {
	file := func(text string) *source.File { return &source.File{Name: "f", Text: text} }
	schema := file(`entity U; action a appliesTo {principal: U, resource: U,
		context: {ip: ipaddr, text: String, owner: U, at?: {scores: Set<decimal>, day: datetime, wait: duration}}};`)
	policies := file(`permit (principal, action, resource) when { context.ip.isLoopback() && context.text == "127.0.0.1" && context.owner == principal &&
		context has at && context.at.scores.contains(decimal("0.5")) && context.at.day.offset(context.at.wait) == datetime("2026-01-02") };`)
	for ip, want := range map[string]string{
		`"127.0.0.1"`: "", `{"__extn": {"fn": "ip", "arg": "::1"}}`: "", `"10.0.0.1"`: "want allow, got deny", `"home"`: "does not fit the schema",
	} {
		result, problems := RunCedar(file(`[{"request": {"principal": "U::\"u\"", "action": "Action::\"a\"", "resource": "U::\"r\"", "context": {"ip": `+ip+`,
			"text": "127.0.0.1", "owner": {"type": "U", "id": "u"}, "at": {"scores": ["0.5"], "day": "2026-01-01", "wait": "1d"}}},
			"entities": [], "decision": "allow", "reason": [], "num_errors": 0}]`), policies, schema, nil, Options{})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		if got := result.Tests[0].Message; result.OK() != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", ip, got, want)
		}
	}
}
