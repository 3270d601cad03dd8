package replay

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unique"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// worker replays lanes, one after another.
type worker struct {
	*pass
	result    Result
	arguments int // the bytes of arguments that result holds

	buffer []byte
	file   int32
	start  int64 // the buffer's offset in that file
}

// openSession is a session of which some records are still to come.
type openSession struct {
	today, base        *replayer // base is nil unless two workspaces are compared
	diverged, reported bool
}

// read returns the first entry's line, and buffers those that closely follow it.
func (w *worker) read(entries []entry) ([]byte, error) {
	const readAhead, worthSkipping = 256 << 10, 16 << 10
	first := entries[0]
	end := first.offset + int64(first.length)
	if first.file != w.file || first.offset < w.start || end > w.start+int64(len(w.buffer)) {
		for _, e := range entries[1:] {
			if e.file != first.file || e.offset < first.offset || e.offset > end+worthSkipping || end > first.offset+readAhead {
				break
			}
			end = max(end, e.offset+int64(e.length))
		}
		w.file, w.start, w.buffer = first.file, first.offset, slices.Grow(w.buffer[:0], int(end-first.offset))[:end-first.offset]
		if _, err := w.inputs[w.file].ReadAt(w.buffer, w.start); err != nil {
			return nil, err
		}
	}
	return w.buffer[first.offset-w.start:][:first.length], nil
}

func (w *worker) replayLane(ctx context.Context, lane []entry) error {
	sessions, shares := map[uint64]*openSession{}, map[*input]*[2]shared{}
	for i := range lane {
		e := &lane[i]
		in, s := w.inputs[e.file], sessions[e.session[0]]
		if s == nil {
			var owner *input
			if in.isolated {
				owner = in
			}
			if shares[owner] == nil {
				shares[owner] = &[2]shared{{history: w.history}, {history: w.history}}
			}
			s = w.open(e, shares[owner])
			sessions[e.session[0]] = s
		}
		if e.last {
			delete(sessions, e.session[0])
		}
		text, err := w.read(lane[i:])
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if record, problem := parse(in.name, int(e.line), text); problem != nil {
			w.fail(in, *problem)
		} else if err := w.step(ctx, s, e, record); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) open(e *entry, shares *[2]shared) *openSession {
	s := &openSession{today: newReplayer(w.ws, &shares[0])}
	s.today.asRecorded, s.today.background, s.today.useMocks, s.today.before = w.AsRecorded, e.background, w.evidence == nil, w.base
	s.today.keepSums = w.Update
	if w.base != nil {
		s.base = newReplayer(w.base, &shares[1])
		s.base.useMocks = true
	}
	return s
}

func (w *worker) step(ctx context.Context, s *openSession, e *entry, r *trace.Record) error {
	if r.IsModel() {
		if s.today.modelStep(r); s.base != nil {
			s.base.modelStep(r)
		}
		return nil
	}
	var evidenceErr error
	if w.evidence != nil {
		evidenceErr = w.evidence.Open(ctx, r)
	}
	after, decision := s.today.step(r, e, evidenceErr)
	if needed := s.today.shared.needed; needed > 0 {
		return &needsHistory{needed}
	}
	before := outcomeIn(r)
	if s.base != nil {
		before, _ = s.base.step(r, e, evidenceErr)
	}
	kind := classify(before, after)
	if e.wanted {
		if !s.reported {
			w.result.Summary.Sessions++
		}
		s.reported = true
		w.report(w.inputs[e.file], r, decision, s.today.sums, Change{Line: int(e.line), Change: kind, Before: before, After: after, AfterDivergence: s.diverged})
	}
	s.diverged = s.diverged || kind == NewlyDenied || kind == NewlyAllowed
	return nil
}

// confirmedByPolicyOrPart reports whether a call needs confirmation because of a forbid policy or one of the call's
// parts, and not only because its contract says so.
func confirmedByPolicyOrPart(d *decide.Decision) bool {
	return d.Part != nil || slices.ContainsFunc(d.Tool.Policy.Policies(d.Call.Caller.Agent), func(p *policy.Policy) bool {
		return p.Confirm && slices.Contains(d.Policies, p.ID)
	})
}

func (w *worker) report(in *input, r *trace.Record, d *decide.Decision, sums jsonvalue.Object, change Change) {
	w.result.Summary.count(change.Change)
	if r.WorkspaceDigest != "" && r.WorkspaceDigest != w.ws.Digest() {
		w.result.Summary.OtherWorkspace++
	}
	if w.Observe != nil {
		w.Observe(r, d)
	}
	if w.Update && change.Change != Inconclusive {
		if patch := patchFor(r, d, &change, sums); patch != "" {
			w.keep(in, change.Line, patch)
		}
	}
	asked := change.Change == Unchanged && !change.Before.confirmKnown && change.After.Decision == confirm && confirmedByPolicyOrPart(d)
	if change.Change == Unchanged && !w.namesID() && !asked {
		return
	}
	kept := change
	kept.File, kept.TraceID, kept.CallID, kept.Timestamp = in.name, r.TraceID, r.CallID, r.Timestamp
	kept.AgentID, kept.UserID, kept.TenantID, kept.SessionID, kept.ToolName = r.AgentID, r.UserID, r.TenantID, r.Session(), r.ToolName
	kept.ToolFailed = kept.Change == NewlyDenied && !r.Denied() && r.Status() == trace.Failure
	// A record's strings point into its line, and would keep the whole line in memory.
	kept.TraceID, kept.CallID, kept.SessionID = strings.Clone(kept.TraceID), strings.Clone(kept.CallID), strings.Clone(kept.SessionID)
	// One edit may change a million calls, so equal strings are interned.
	for _, text := range []*string{&kept.AgentID, &kept.UserID, &kept.TenantID, &kept.ToolName,
		&kept.Before.Code, &kept.Before.Message, &kept.Before.Version, &kept.After.Code, &kept.After.Message, &kept.After.Fix} {
		*text = unique.Make(*text).Value()
	}
	kept.Before.Policies = slices.Clone(kept.Before.Policies)
	for i, id := range kept.Before.Policies {
		kept.Before.Policies[i] = unique.Make(id).Value()
	}
	// A report shows the arguments of only the first few changes of each kind.
	const wholeArguments, excerpt = 16 << 20, 100
	if kept.Arguments = shownArguments(r, d, slices.Concat(kept.Before.Policies, kept.After.Policies)); w.arguments > wholeArguments {
		kept.Arguments = strings.Clone(wording.Clip(kept.Arguments, excerpt))
	}
	w.arguments += len(kept.Arguments)
	if in.name == "" {
		kept.Line = 0
	}
	if w.namesID() {
		w.result.Steps = append(w.result.Steps, &kept)
	}
	if asked {
		kept.After.Message = d.Message
		w.result.Asked = append(w.result.Asked, &kept)
	}
	if kept.Change != Unchanged {
		w.result.Changes = append(w.result.Changes, &kept)
	}
}
