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
		result, problems := RunCedar(read(s.dir, s.tests), read(s.dir, s.policies), read(s.dir, schema), Options{})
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
