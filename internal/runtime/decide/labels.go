package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Brought is a label that a call brings if it runs.
type Brought struct {
	*contract.Label
	Unknown jsonvalue.Unknown // set if a record lacks what its `when` reads
}

// LabelsOf returns the labels that a call brings. A label whose `when` errors is included,
// which is the safer choice.
func LabelsOf(tool *contract.Contract, scope *expr.Scope) (brings []Brought) {
	for _, label := range tool.Labels {
		applies, err := label.When.Holds(scope)
		if unknown, _ := errors.AsType[jsonvalue.Unknown](err); unknown.Missing() {
			brings = append(brings, Brought{label, unknown})
		} else if applies || err != nil {
			brings = append(brings, Brought{Label: label})
		}
	}
	return brings
}

// LabelOrigins names the call that brought each label which the deciding checks read.
func LabelOrigins(d *Decision) string {
	var reads []expr.Read
	for _, check := range d.Workspace.Graph.Checks(d.Tool) {
		if slices.Contains(d.Policies, check.Name) || check.Key == "derive" || check.Key == "confirm" && d.Effect == policy.Confirm {
			reads = append(reads, check.Reads()...)
		}
	}
	var origins []string
	for _, label := range d.Labels.Known {
		isRead := func(r expr.Read) bool {
			return r.Variable == graph.Labels && (r.Name() == label || r.Name() == expr.AnyIndex)
		}
		if from := d.Labels.From[label]; from != "" && slices.ContainsFunc(reads, isRead) {
			origins = append(origins, fmt.Sprintf("The label %s came from %s.", label, from))
		}
	}
	return strings.Join(origins, " ")
}
