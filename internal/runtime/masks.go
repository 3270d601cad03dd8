package runtime

import (
	"context"
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// modelView masks a result for the model. It is the same as the view for records, unless the contract turns a default pattern off.
func modelView(d *decide.Decision, result *output.Document, recorded output.View) output.View {
	filter := d.Tool.Filter
	if filter == filter.ForRecords() {
		return recorded
	}
	return filter.Mask(result, filter.Arguments(d.Call.Arguments, d.Arguments, nil).Secrets)
}

// maskNotice returns the notice for an answer that holds these masks.
func maskNotice(shown output.Passages) string {
	if len(shown.Digests) == 0 {
		return ""
	}
	return output.MaskNotice
}

// refuseMasks stops a call that would store stars in place of a value that the model was not shown.
func refuseMasks(_ context.Context, r *run) next {
	if r.reads() {
		return proceed
	}
	name, held := r.session.Masks.HeldBy(r.decision.Arguments)
	if !held {
		return proceed
	}
	return r.stop(decide.MaskedValue, fmt.Sprintf("Take the stars out of %s: they mask a value in an earlier result, and would be written in its place. "+
		"Change only the parts that are not masked, or ask the user.", decide.SafeName(name)))
}

// storeRepeatedMasks commits the masks in a stored result that is served
// again, unless takeRepeatedEffects has already committed the session.
func storeRepeatedMasks(ctx context.Context, r *run) error {
	if r.record.SeqDone != 0 {
		return nil
	}
	change := sessionChange{Stamp: r.state.putSession(r.session)}
	if err := r.state.commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	r.record.Seq = change.Counter - 1
	recordChange(r, change)
	return nil
}
