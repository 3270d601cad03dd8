package traces

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// spanSet gathers the calls in a file's spans. Exporters write spans as they
// end, with traces interleaved, so no call can be written before the file has
// been read; arguments and results wait in a spool.
type spanSet struct {
	traces           map[string]*spanTrace
	order            []*spanTrace
	spool            spool
	withoutArguments int
}

// spanTrace is one trace. A call can show in it three times: in a model's
// output, as the tool's own span, and with its result in the model's next input.
type spanTrace struct {
	id        string
	lineage   lineage
	seen      map[string]bool // span ids and requests, which exporters and nested spans repeat
	ran       []*spanCall
	requested []*spanCall
	sighted   []spanSightings
	answers   map[answerKey]spooledAnswer
}

// answerKey is a call's digest or id, and its rank.
type answerKey struct {
	call string
	rank int
}

type spanCall struct {
	trace          *spanTrace
	callID, spanID string
	id, name       string
	digest         string // of the id, name and arguments
	rank           int
	at             time.Time
	duration       time.Duration
	arguments      extent
	spooledAnswer
}

type spooledAnswer struct {
	status string
	result extent
}

func digestOf(made call) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", made.id, made.name, []byte(made.arguments)))
	return string(sum[:12])
}

func (set *spanSet) add(object fields, line func() int) error {
	s := readSpan(object)
	made, isTool := s.toolCall()
	var input, output []event
	if !isTool {
		input, output = s.modelMessages()
	}
	t := set.trace(cmp.Or(s.traceID, s.spanID))
	t.lineage.add(s)
	if !isTool {
		t.sight(s, output, line)
	}
	if isTool && t.isNew(s.spanID) {
		t.ran = append(t.ran, set.hold(t, s, s.spanID, made))
	}
	for i, e := range output {
		if !e.isAnswer && e.name != "" && (e.id == "" || t.isNew(fmt.Sprint(digestOf(e.call), e.rank))) {
			request := set.hold(t, s, fmt.Sprintf("%s-%d", s.spanID, i+1), e.call)
			request.at, request.duration = s.start.Add(s.duration), 0
			t.requested = append(t.requested, request)
		}
	}
	set.holdAnswers(t, input)
	return set.spool.err
}

func (set *spanSet) trace(id string) *spanTrace {
	if set.traces == nil {
		set.traces = map[string]*spanTrace{}
	}
	if set.traces[id] == nil {
		set.traces[id] = &spanTrace{
			id: id, lineage: lineage{spans: map[string]ancestor{}},
			seen: map[string]bool{}, answers: map[answerKey]spooledAnswer{},
		}
		set.order = append(set.order, set.traces[id])
	}
	return set.traces[id]
}

func (t *spanTrace) isNew(key string) bool {
	seen := t.seen[key]
	t.seen[key] = true
	return !seen || key == ""
}

func (set *spanSet) hold(t *spanTrace, s span, callID string, made call) *spanCall {
	return &spanCall{
		trace: t, callID: callID, spanID: s.spanID,
		id: made.id, name: made.name, digest: digestOf(made), rank: made.rank, at: s.start, duration: s.duration,
		arguments:     set.spool.put(made.arguments),
		spooledAnswer: spooledAnswer{status: made.status, result: set.spool.put(made.result)},
	}
}

// holdAnswers keeps the results in a model's input: under the digest of their
// call if that is in the input too, since ids are reused, and else under the id.
func (set *spanSet) holdAnswers(t *spanTrace, input []event) {
	waiting, alone := unanswered{}, map[string]int{}
	for _, e := range input {
		if !e.isAnswer {
			waiting.push(&e.call)
			continue
		}
		keys := []answerKey{{e.id, alone[e.id]}}
		if made := waiting.pop(e.id); made != nil {
			// A tool's span has no rank unless the model's request is in the trace too.
			keys = []answerKey{{digestOf(*made), made.rank}, {digestOf(*made), 0}}
		} else {
			alone[e.id]++
		}
		for _, key := range keys {
			if _, held := t.answers[key]; e.id != "" && !held {
				t.answers[key] = spooledAnswer{status: e.status, result: set.spool.put(e.result)}
			}
		}
	}
}

func byTime(a, b *spanCall) int { return a.at.Compare(b.at) }

// calls gives each of the trace's calls once. A tool's span is the better
// witness; the model's request fills its gaps, or stands in where it has none.
func (t *spanTrace) calls() []*spanCall {
	slices.SortStableFunc(t.ran, byTime)
	slices.SortStableFunc(t.requested, byTime)
	byID, byName := map[string][]*spanCall{}, map[string][]*spanCall{}
	for _, request := range t.requested {
		byID[request.id], byName[request.name] = append(byID[request.id], request), append(byName[request.name], request)
	}
	taken := map[*spanCall]bool{}
	take := func(index map[string][]*spanCall, key string) *spanCall {
		for key != "" && len(index[key]) > 0 {
			request := index[key][0]
			if index[key] = index[key][1:]; !taken[request] {
				taken[request] = true
				return request
			}
		}
		return nil
	}
	var unpaired []*spanCall
	for _, ran := range t.ran {
		if request := take(byID, ran.id); request != nil {
			// Calls that share an id may start in any order, so a result for the span's own arguments wins.
			if ran.digest == request.digest || t.answers[answerKey{ran.digest, 0}].status == "" {
				ran.arguments, ran.digest, ran.rank = cmp.Or(ran.arguments, request.arguments), request.digest, request.rank
			}
		} else {
			unpaired = append(unpaired, ran)
		}
	}
	for _, ran := range unpaired {
		// A name is too little to be sure which of several requests this is, so only a span that says nothing else borrows from it.
		if request := take(byName, ran.name); request != nil && ran.arguments == (extent{}) {
			ran.arguments, ran.id, ran.digest, ran.rank = request.arguments, request.id, request.digest, request.rank
		}
	}
	calls := slices.Concat(t.ran, slices.DeleteFunc(t.requested, func(request *spanCall) bool { return taken[request] }))
	for _, c := range calls {
		answer := cmp.Or(t.answers[answerKey{c.digest, c.rank}], t.answers[answerKey{c.id, c.rank}])
		c.status, c.result = cmp.Or(c.status, answer.status), cmp.Or(c.result, answer.result)
	}
	return calls
}

// write writes all the calls, in the order in which they started.
func (set *spanSet) write(file *traceFile) error {
	var calls []*spanCall
	for _, t := range set.order {
		own := t.calls()
		t.countUnread(own, &file.unread)
		if len(own) > 0 {
			calls = append(calls, own...)
			file.importer.summary.Traces++
		}
	}
	slices.SortStableFunc(calls, byTime)
	for _, c := range calls {
		made := call{name: c.name, at: c.at, status: c.status, arguments: set.spool.get(c.arguments), result: set.spool.get(c.result)}
		if set.spool.err != nil {
			return set.spool.err
		}
		if made.arguments == nil {
			set.withoutArguments++
		}
		who := c.trace.lineage.callerOf(c.spanID)
		record := trace.Record{
			TraceID: c.trace.id, SessionID: cmp.Or(who.session, c.trace.id), CallID: c.trace.id + "-" + c.callID,
			AgentID: who.agent, UserID: who.user, ExecutionDurationMS: float64(c.duration.Microseconds()) / 1000,
		}
		if err := file.importer.write(file.name, record, &made); err != nil {
			return err
		}
	}
	return nil
}
