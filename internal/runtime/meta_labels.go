package runtime

import (
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// metaLabels returns the labels that a server gives its own result in _meta.ifc, as GitHub's
// does. Any value but the harmless one brings the label, so a new spelling cannot lift one.
func metaLabels(meta jsonvalue.Raw) (labels []string) {
	if len(meta) == 0 {
		return labels
	}
	parsed, _ := jsonvalue.Parse(meta)
	for _, kind := range [...]struct{ key, harmless, label string }{{"integrity", "trusted", contract.Untrusted}, {"confidentiality", "public", contract.Private}} {
		said := jsonvalue.ValueAt(parsed, jsonvalue.Path{"ifc", kind.key})
		if said != nil && !jsonvalue.Equal(said, kind.harmless) && !jsonvalue.Equal(said, []any{kind.harmless}) {
			labels = append(labels, kind.label)
		}
	}
	return labels
}
