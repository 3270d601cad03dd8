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

// Called implements decide.Knowledge. An inconclusive call may or may not be in it.
func (s *replayer) Called(call *decide.Call) decide.Names {
	called := s.State.Called(call)
	for _, tool := range s.doubted {
		called.Known = slices.DeleteFunc(slices.Clone(called.Known), func(name string) bool { return name == tool })
		put(&called.Unknown, tool, jsonvalue.NotRecorded)
	}
	return called
}

// wideLabels gives the labels, wider than a session, that a tool's checks read.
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

// Labels implements decide.Knowledge. They are taken again from the calls. Where some
// calls are missing, a label that the record saw and none of the calls brought is theirs.
func (s *replayer) Labels(d *decide.Decision) decide.Names {
	labels := s.State.Labels(d)
	for _, label := range wideLabels(s.ws, d.Tool) {
		if s.shared.reaches(label.Window) || slices.Contains(labels.Known, label.Name) ||
			!slices.Contains(s.record.Labels, label.Name) || s.shared.brought[labelKey(s.Caller, label)] {
			continue
		}
		if then, said := s.record.Definitions[graph.Labels]; said && then != s.ws.Graph.Definitions(d.Tool)[graph.Labels] {
			put(&labels.Unknown, label.Name, jsonvalue.NotRecorded)
			put(&s.lacks, graph.Entry{Variable: graph.Labels, Name: label.Name}, earlierCalls)
		} else {
			labels.Known = append(labels.Known, label.Name)
			delete(labels.Unknown, label.Name)
		}
	}
	return labels
}

// followLabels notes the wide labels that a call brought at the time, as far as today's rules tell.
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

// doubtLabels returns the decision of a call that may or may not have brought its labels.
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
