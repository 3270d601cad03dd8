package runtime

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// withMetaLabels adds the labels that a server gives its own result in _meta.ifc, as GitHub's
// does. Any value but the harmless one brings the label, so a new spelling cannot lift one.
func withMetaLabels(labels []string, meta jsonvalue.Raw) []string {
	if len(meta) == 0 {
		return labels
	}
	parsed, _ := jsonvalue.Parse(meta)
	for _, kind := range [...]struct{ key, harmless, label string }{{"integrity", "trusted", contract.Untrusted}, {"confidentiality", "public", contract.Private}} {
		said := jsonvalue.ValueAt(parsed, jsonvalue.Path{"ifc", kind.key})
		if said != nil && !jsonvalue.Equal(said, kind.harmless) && !jsonvalue.Equal(said, []any{kind.harmless}) && !slices.Contains(labels, kind.label) {
			labels = append(labels, kind.label)
		}
	}
	return labels
}
