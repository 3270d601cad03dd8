package replay

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Called implements decide.Knowledge. A tool that only inconclusive calls may have run is reported as unknown.
func (s *replayer) Called(call *decide.Call) decide.Names {
	called := s.State.Called(call)
	for _, tool := range s.doubted {
		called.Known = slices.DeleteFunc(slices.Clone(called.Known), func(name string) bool { return name == tool })
		put(&called.Unknown, tool, jsonvalue.NotRecorded)
	}
	return called
}

// wideLabels returns the labels that a tool's checks read and whose scope is wider than a session.
func wideLabels(ws *workspace.Workspace, tool *workspace.Tool) (read []*contract.Label) {
	for name, labels := range ws.Labels {
		for _, label := range labels {
			if label.Scope != contract.PerSession && ws.Graph.Reads(tool).Has(graph.Labels, name) {
				read = append(read, label)
			}
		}
	}
	return read
}

func labelKey(caller decide.Caller, label *contract.Label) string {
	return ownerKey(caller, &contract.Total{Name: "label " + label.Name, Scope: label.Scope})
}

// Labels implements decide.Knowledge. It rebuilds the labels from the replayed calls. If earlier calls are missing,
// and the record has a label that no replayed call brought, the label is taken to come from a missing call.
func (s *replayer) Labels(d *decide.Decision) decide.Names {
	labels := s.State.Labels(d)
	for _, label := range wideLabels(s.ws, d.Tool) {
		if s.shared.coversWindow(label.Window) || slices.Contains(labels.Known, label.Name) ||
			!slices.Contains(s.record.Labels, label.Name) || s.shared.brought[labelKey(s.Caller, label)] {
			continue
		}
		if then, said := s.record.Definitions[graph.Labels]; said && then != s.ws.Graph.Definitions(d.Tool)[graph.Labels] {
			put(&labels.Unknown, label.Name, jsonvalue.NotRecorded)
			put(&s.missing, graph.Entry{Variable: graph.Labels, Name: label.Name}, earlierCalls)
		} else {
			labels.Known = append(labels.Known, label.Name)
			delete(labels.Unknown, label.Name)
		}
	}
	return labels
}

// followLabels notes which wide labels a call brought when it was recorded, as far as today's rules can tell.
func (s *replayer) followLabels(d *decide.Decision) {
	for _, label := range d.Brings {
		if label.Scope != contract.PerSession && s.record.Ending != trace.Refused {
			put(&s.shared.brought, labelKey(s.Caller, label.Label), true)
		}
	}
	for _, name := range s.record.ResultLabels {
		for _, label := range s.ws.Labels[name] {
			put(&s.shared.brought, labelKey(s.Caller, label), true)
		}
	}
}

// doubtLabels returns a copy of the decision in which every label that the call brings is unknown. It is for a call
// that may or may not have run.
func (s *replayer) doubtLabels(d *decide.Decision) *decide.Decision {
	doubtful := *d
	doubtful.Brings = slices.Clone(d.Brings)
	for _, change := range s.resultLabels() {
		for _, label := range append(slices.Clip(s.ws.Labels[change.Label]), &contract.Label{Name: change.Label, Scope: contract.PerSession}) {
			doubtful.Brings = append(doubtful.Brings, decide.Brought{Label: label})
		}
	}
	for i := range doubtful.Brings {
		doubtful.Brings[i].Unknown = jsonvalue.NotRecorded
	}
	return &doubtful
}
