package policy_test

import (
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Cutting a file into statements never loses a policy, or finds one that Cedar does not.
func FuzzParse(f *testing.F) {
	for _, text := range policy.FaultyTexts() {
		f.Add(strings.ReplaceAll(text, "▶", ""))
	}
	f.Add("@id(\"a;\") permit // ;\n(principal, action, resource);\nforbid (principal, action, resource) unless { context has a.b && -1 < 2 };")
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := source.NewFile("p.cedar", []byte(text))
		if file == nil {
			return
		}
		set, problems := policy.Parse([]*source.File{file})
		if len(problems) > 0 {
			return
		}
		want, err := cedar.NewPolicyListFromBytes("", []byte(strings.ReplaceAll(file.Text, "\r", "\n")))
		if err != nil || len(want) != len(set.Policies) {
			t.Fatalf("got %d policies, and Cedar finds %d, %v", len(set.Policies), len(want), err)
		}
		for i, p := range set.Policies {
			if p.Forbid != (want[i].Effect() == cedar.Forbid) {
				t.Fatalf("%s has the wrong effect", p.Text())
			}
			analysis.Mutations(p)
		}
	})
}
