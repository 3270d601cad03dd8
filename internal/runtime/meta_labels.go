package runtime

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// noteLabels adds the labels of a tool's answer to the record.
// Labels that the server states apply however the call ends, as a contract's labels do.
func noteLabels(r *run, meta jsonvalue.Raw, inspection Inspection) {
	stated := metaLabels(meta)
	r.record.ScanLabels = slices.DeleteFunc(inspection.ScanLabels, func(label string) bool { return slices.Contains(stated, label) })
	r.record.ResultLabels = slices.Concat(r.record.ScanLabels, stated)
}

// metaLabels returns the labels that a server gives its own result in _meta.ifc, as GitHub's does.
// Every value except the harmless one adds the label, so an unknown value fails closed.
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
