package traces

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// spanSet gathers the calls in spans. Exporters write spans as they end, with traces
// interleaved and spread over files, so no call can be written before all has been
// read; arguments and results wait in a spool.
type spanSet struct {
	traces map[string]*spanTrace
	order  []*spanTrace
	spool  spool
}

// spanTrace is one trace. A call can show in it three times: in a model's
// output, as the tool's own span, and with its result in the model's next input.
type spanTrace struct {
	id        string
	lineage   lineage
	seen      map[string]bool // the ids of the spans that are complete, so that a second copy can be skipped
	ran       []*spanCall
	requested []*spanCall
	requests  map[answerKey]*spanCall // the latest with each digest and rank
	// inState holds the calls in the root span's output. They are used only if the export has no model or tool spans.
	inState       []*spanCall
	detailed      bool // it has a model's or a tool's span
	unreadInSpans []spanPossibleCalls
	answers       map[answerKey]spooledAnswer
}

// answerKey is a call's digest or id, and its rank.
type answerKey struct {
	digest digest
	id     string
	rank   int
}

type spanCall struct {
	trace          *spanTrace
	file           *traceFile
	callID, spanID string
	id, name       string
	digest         digest // of the id, name and arguments
	values         digest // of the arguments, in any order
	exact          bool   // the arguments are certain to be as the model wrote them
	rank           int
	at             time.Time
	duration       time.Duration
	arguments      extent
	spooledAnswer

	isMCP      bool
	mcpRequest string // its session and request id, if the span has both
	mergedInto *spanCall
}

type spooledAnswer struct {
	status string
	result extent
}

func (set *spanSet) add(s span, file *traceFile) error {
	t := set.trace(cmp.Or(s.traceID, s.spanID))
	t.lineage.add(s)
	// An export may have a span twice, once without its input and output.
	if s.spanID != "" && t.seen[s.spanID] {
		return nil
	}
	if made, exact, isTool := s.toolCall(); isTool {
		t.seen[s.spanID], t.detailed = made.arguments != nil && made.result != nil, true
		ran := set.hold(t, s, file, s.spanID, made)
		ran.exact, ran.isMCP, ran.mcpRequest = exact, s.isMCP(), s.mcpRequest()
		t.ran = append(t.ran, ran)
		return set.spool.err
	}
	input, output, isModel := s.modelMessages()
	t.notePossibleCalls(s, output, file)
	t.detailed, t.seen[s.spanID] = t.detailed || isModel, len(output) > 0
	for i, e := range output {
		if e.kind != isCall || e.name == "" {
			continue
		}
		key, period := answerKey{digest: e.digest(), rank: e.rank}, &spanCall{at: s.start, duration: s.duration}
		// The spans that enclose a model's span repeat its output. A call with no id of its own counts as such a copy
		// only if the spans overlap, since the model may really have made it again later.
		if earlier := t.requests[key]; isModel && earlier != nil && (e.id != "" && e.id != e.name || earlier.overlaps(period)) {
			continue
		}
		request := set.hold(t, s, file, fmt.Sprintf("%s-%d", s.spanID, i+1), e.call)
		request.at, request.duration = s.start.Add(s.duration), 0
		if isModel {
			t.requests[key], t.requested = period, append(t.requested, request)
		} else {
			t.inState = append(t.inState, request)
		}
	}
	set.holdAnswers(t, input)
	set.holdAnswers(t, output)
	return set.spool.err
}

func (set *spanSet) trace(id string) *spanTrace {
	if set.traces[id] == nil {
		set.traces[id] = &spanTrace{
			id: id, lineage: lineage{spans: map[string]ancestor{}},
			seen: map[string]bool{}, requests: map[answerKey]*spanCall{}, answers: map[answerKey]spooledAnswer{},
		}
		set.order = append(set.order, set.traces[id])
	}
	return set.traces[id]
}

func (set *spanSet) hold(t *spanTrace, s span, file *traceFile, callID string, made call) *spanCall {
	file.calls++
	values, _ := jsonvalue.Parse(made.arguments) // Arguments that were not recorded are all alike.
	return &spanCall{
		trace: t, file: file, callID: callID, spanID: s.spanID, id: made.id, name: made.name,
		digest: made.digest(), values: digestOf(string(jsonvalue.Canonical(values))), rank: made.rank, at: s.start, duration: s.duration,
		arguments:     set.spool.put(made.arguments),
		spooledAnswer: spooledAnswer{status: made.status, result: set.spool.put(made.result)},
	}
}

// calls returns all the calls, in the order in which they started.
func (set *spanSet) calls() (calls []*spanCall) {
	byRequest := map[string]*spanCall{}
	var inStates []*spanCall
	for _, t := range set.order {
		slices.SortStableFunc(t.ran, byTime)
		t.ran = t.withoutRepeatedSpans(byRequest)
		if !t.detailed {
			inStates = append(inStates, t.inState...)
		}
	}
	// Each turn's state holds the calls of the turns before it.
	slices.SortStableFunc(inStates, byTime)
	inEarlierState := map[answerKey]bool{}
	for _, c := range inStates {
		if key := (answerKey{c.digest, c.trace.lineage.sessions.get(), c.rank}); !inEarlierState[key] {
			inEarlierState[key], c.trace.requested = true, append(c.trace.requested, c)
		}
	}
	for _, t := range set.order {
		own := t.calls()
		t.countUnread(own)
		calls = append(calls, own...)
	}
	slices.SortStableFunc(calls, byTime)
	return calls
}

func (set *spanSet) write(im *Importer) error {
	traces := map[*spanTrace]bool{}
	for _, c := range set.calls() {
		made := call{name: c.name, at: c.at, status: c.status, arguments: set.spool.get(c.arguments), result: set.spool.get(c.result)}
		if set.spool.err != nil {
			return set.spool.err
		}
		if traces[c.trace] = true; made.arguments == nil {
			c.file.withoutArguments++
		}
		who := c.trace.lineage.callerOf(c.spanID)
		record := trace.Record{
			TraceID: c.trace.id, SessionID: cmp.Or(who.session, c.trace.id), CallID: c.trace.id + "-" + c.callID,
			AgentID: who.agent, UserID: who.user, ExecutionDurationMS: float64(c.duration.Microseconds()) / 1000,
		}
		if err := im.write(c.file.name, record, made); err != nil {
			return err
		}
	}
	im.summary.Traces += len(traces)
	return nil
}
