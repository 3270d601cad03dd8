package runtime

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

func keepsEvidence(r *run) bool {
	if r.tool() == nil {
		return false
	}
	own := r.tool().RecordResults
	return r.options.Evidence && r.ws.Settings.Audit.Evidence.On && (own == nil || *own)
}

// keepResult starts a call's evidence with its masked result.
func keepResult(r *run, unmasked *output.Document, view output.View, hidden jsonvalue.Places) {
	if !keepsEvidence(r) {
		return
	}
	e := &trace.Evidence{}
	if r.record.Result == nil {
		var named trace.Record
		named.NameMasked(trace.InResult, hidden)
		e.Result, e.MaskedPlaces = view.JSON, named.MaskedPlaces
	}
	if view.Injection != "" {
		e.Parts = view.Parts
	}
	if k := (evidenceKeeper{e, r.decision, trace.InResult, graph.Result}); slices.ContainsFunc(hidden, k.reads) {
		value, _ := unmasked.Value()
		shown, _ := view.Value()
		k.keepAll(value, shown, hidden)
	}
	if e.Result != nil || e.Parts != nil || e.Kept != nil {
		r.record.Unsealed = e
	}
}

// keepError adds the error text that refused_when reads to the evidence, unless the text holds something that must be masked.
func keepError(r *run, failure *ToolError) {
	text := cmp.Or(failure.Unshown, failure.Message)
	if !keepsEvidence(r) || failure.Reach == Lost || failure.Reach == NotReached {
		return
	}
	if failure.Reach == Refused && !failure.byContract {
		r.record.Unsealed = &trace.Evidence{Refused: true}
	} else if decide.Scrub(r.decision, text) == text {
		r.record.Unsealed = &trace.Evidence{Error: &text}
	}
}

// keepCall adds to a finished record's evidence the real values of the masked arguments and tags that checks read.
func keepCall(r *run, record *trace.Record, hiddenTags jsonvalue.Places) {
	d := r.decision
	if len(d.Masked.Hidden)+len(hiddenTags) == 0 || !keepsEvidence(r) {
		return
	}
	e := *cmp.Or(record.Unsealed, &trace.Evidence{})
	if len(d.Masked.Hidden) > 0 {
		sent, _ := decide.ParseArguments(d.Call.Arguments) // These are the arguments as sent, without defaults or cleaned paths.
		shown, _ := decide.ParseArguments(d.Masked.JSON)
		evidenceKeeper{&e, d, trace.InArguments, graph.Args}.keepAll(sent, shown, jsonvalue.FindDotted(shown, record.Masked))
	}
	if len(hiddenTags) > 0 {
		sent, _ := (&expr.Variables{Tags: d.Call.Tags}).Value("tags")
		shown, _ := (&expr.Variables{Tags: record.ContextTags}).Value("tags")
		evidenceKeeper{&e, d, trace.InTags, "tags"}.keepAll(sent, shown, hiddenTags)
	}
	if e.Kept != nil {
		record.Unsealed = &e
	}
}

// evidenceKeeper copies masked values from one field of a record into the evidence, if some check reads them.
type evidenceKeeper struct {
	*trace.Evidence
	decision        *decide.Decision
	field, variable string
}

func (k evidenceKeeper) reads(path jsonvalue.Path) bool {
	return k.decision.Workspace.Graph.ReadsCall(k.decision.Tool, k.variable, path)
}

// readsWhole reports whether a check reads the entire value at path. It asks about a member that no check can name.
func (k evidenceKeeper) readsWhole(path jsonvalue.Path) bool {
	return k.reads(slices.Concat(path, jsonvalue.Path{"\x00"}))
}

func (k evidenceKeeper) pointer(path jsonvalue.Path) string {
	return slices.Concat(jsonvalue.Path{k.field}, path).String()
}

func (k evidenceKeeper) keepAll(unmasked, shown any, hidden jsonvalue.Places) {
	for _, place := range hidden {
		value := jsonvalue.ValueAt(unmasked, place)
		// If the place still shows an object, one of its keys was masked. Keeping only some of the object would reveal that key.
		_, forKey := jsonvalue.ValueAt(shown, place).(jsonvalue.Object)
		if value == nil || !k.reads(place) || forKey && !k.readsWhole(place) {
			continue
		}
		if k.Kept == nil {
			k.Kept = map[string]jsonvalue.Raw{}
		}
		k.Kept[k.pointer(place)] = jsonvalue.Encode(k.maskUnread(jsonvalue.Clone(value), place))
	}
}

// maskUnread masks again, in place, the parts of a value that no check reads.
func (k evidenceKeeper) maskUnread(value any, path jsonvalue.Path) any {
	if value != nil && !k.reads(path) {
		k.Unkept = append(slices.Clip(k.Unkept), k.pointer(path))
		return output.Mask
	}
	switch parts := value.(type) {
	case jsonvalue.Object:
		for name, part := range parts {
			parts[name] = k.maskUnread(part, slices.Concat(path, jsonvalue.Path{name}))
		}
	case []any:
		for i, part := range parts {
			parts[i] = k.maskUnread(part, slices.Concat(path, jsonvalue.Path{strconv.Itoa(i)}))
		}
	}
	return value
}
