package replay

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// finding says whether the injection scan gives a call's result its label today.
type finding int

const (
	foundAsRecorded finding = iota
	notFound
	found
	foundInDoubt
	allInDoubt // the record does not say whether the label came from the scan
)

var unscanned = missingData{
	"which the injection scan may bring from a result that was not recorded whole",
	"Leave audit.evidence on, and replay calls made since the scan or the masks were edited.",
}

// resultLabels returns the labels that the call's result brings by itself today.
func (s *replayer) resultLabels() (changes []session.Change) {
	for _, label := range s.record.ResultLabels {
		judged := s.scan != foundAsRecorded && slices.Contains(s.record.ScanLabels, label) || s.scan == allInDoubt && label == contract.Untrusted
		if !judged {
			changes = append(changes, session.Change{Label: label})
		}
	}
	switch s.scan {
	case found:
		changes = append(changes, session.Change{Label: contract.Untrusted})
	case foundInDoubt, allInDoubt:
		put(&s.missing, graph.Entry{Variable: graph.Labels, Name: contract.Untrusted}, unscanned)
		changes = append(changes, session.Change{Label: contract.Untrusted, To: session.Entry{Value: jsonvalue.NotRecorded}})
	}
	return changes
}

func (s *replayer) labelsResults(d *decide.Decision) bool { return s.ws.Graph.ScanDigest(d.Tool) != "" }

// scanEdited reports whether the scan has been edited, or a check that can withhold a result before it is scanned.
func (s *replayer) scanEdited(d *decide.Decision) bool {
	if then := s.record.Definitions; then[graph.Result] != "" {
		return then[graph.Scan] != s.ws.Graph.ScanDigest(d.Tool) || then[graph.Result] != s.ws.Graph.ResultDigest(d.Tool)
	}
	edited, _ := s.edited(d, func(g *graph.Graph, tool *graph.Tool) (string, string) { return graph.Scan, g.ScanDigest(tool) })
	return edited
}

// scanWithoutResult gives the scan's finding for a call whose result is not available. It scans the text of the
// failure if the evidence has it. Otherwise the recorded finding stands, unless the scan has been edited.
func (s *replayer) scanWithoutResult(d *decide.Decision, r *trace.Record) finding {
	switch {
	case !s.labelsResults(d) || r.Status() == trace.Timeout:
		return notFound
	case !s.neverRan && !s.scanEdited(d):
		return foundAsRecorded
	case r.Unsealed == nil || r.Unsealed.Error == nil:
		return foundInDoubt
	case runtime.InspectFailure(d, &runtime.ToolError{Message: *r.Unsealed.Error}).ScanLabels != nil:
		return found
	}
	return notFound
}

// scanOf gives the scan's finding for a result that went through today's output stage.
func (s *replayer) scanOf(d *decide.Decision, r *trace.Record, today runtime.Inspection) finding {
	switch {
	case len(today.ScanLabels) > 0:
		return found
	case !s.labelsResults(d) || today.Code != decide.OK && today.Failure == nil:
		return notFound
	}
	// The finding may have been in a part of an MCP result, which only the evidence keeps.
	lacksParts := len(r.ScanLabels) > 0 && r.Unsealed == nil && output.FindInjection(string(r.Result)) == ""
	if lacksParts || s.scanEdited(d) && !stillMasked(d, r) {
		return s.scanWithoutResult(d, r)
	}
	return notFound
}

// stillMasked reports whether today's masks hide each masked place of a result, whatever it held.
func stillMasked(d *decide.Decision, r *trace.Record) bool {
	masked := r.MaskedIn(trace.InResult)
	if len(masked) == 0 {
		return true
	}
	value, _ := (&output.Document{JSON: r.Result}).Value()
	for i, place := range masked { // Each place gets its own text, because a mask also hides other copies of a masked value.
		value = jsonvalue.Put(value, place, fmt.Sprintf("any text (%d)", i))
	}
	hidden := decide.Filter(d).Mask(&output.Document{JSON: jsonvalue.Encode(value)}, d.Masked.Secrets).Hidden()
	return !slices.ContainsFunc(masked, func(place jsonvalue.Path) bool { return !hidden.Covers(place) })
}

// scanOfRepeat gives the scan's finding for a repeated request id, which receives the labels of the first
// call in another conversation.
func (s *replayer) scanOfRepeat(d *decide.Decision) finding {
	scannedThen := s.record.Definitions[graph.Scan] != "" && slices.Contains(s.record.ResultLabels, contract.Untrusted)
	switch {
	case s.background || !s.scanEdited(d):
	case scannedThen:
		return allInDoubt
	case s.labelsResults(d):
		return foundInDoubt
	}
	return foundAsRecorded
}
