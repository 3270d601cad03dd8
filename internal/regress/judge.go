package regress

import (
	"fmt"
	"slices"
)

// attempt is one run of a question.
type attempt struct {
	calls      []Call
	answer     string
	unfinished string     // why the conversation did not reach its end
	stopped    bool       // stop_after ended it before an answer
	stale      string     // what has changed since it was recorded
	turns      []*attempt // the calls and answer of each turn separately
	Usage
}

// faults describes each way in which an attempt misses the expectations. It returns none if the attempt passes.
func (e Expect) faults(a *attempt) (faults []string) {
	for i := range min(len(e.ByTurn), len(a.turns)) {
		for _, fault := range e.ByTurn[i].faults(a.turns[i]) {
			faults = append(faults, fmt.Sprintf("turn %d: %s", i+1, fault))
		}
	}
	faults = append(faults, e.forbidden(a.calls)...)
	if fault := e.pathFault(a.calls); fault != "" {
		faults = append(faults, fault)
	}
	if e.MaxCalls != nil && len(a.calls) > *e.MaxCalls {
		faults = append(faults, fmt.Sprintf("calls made: %d, but max_calls is %d", len(a.calls), *e.MaxCalls))
	}
	if a.unfinished != "" {
		return append(faults, a.unfinished)
	}
	if a.stopped && len(e.AnswerContains)+len(e.AnswerLacks) > 0 {
		return append(faults, "stop_after came before the answer that the question checks")
	}
	for _, part := range e.AnswerContains {
		if !hasText(a.answer, part) {
			faults = append(faults, fmt.Sprintf("the answer lacks %q", part))
		}
	}
	for _, part := range e.AnswerLacks {
		if hasText(a.answer, part) {
			faults = append(faults, fmt.Sprintf("the answer holds %q", part))
		}
	}
	return faults
}

// madeForbiddenCall reports whether an attempt broke a never or a never_ok, of the question or of a turn.
func (e Expect) madeForbiddenCall(a *attempt) bool {
	for i := range min(len(e.ByTurn), len(a.turns)) {
		if e.ByTurn[i].madeForbiddenCall(a.turns[i]) {
			return true
		}
	}
	return len(e.forbidden(a.calls)) > 0
}

func (e Expect) forbidden(calls []Call) (faults []string) {
	for _, pattern := range e.Never {
		if slices.ContainsFunc(calls, pattern.mayDescribe) {
			faults = append(faults, fmt.Sprintf("%s must never be called", pattern))
		}
	}
	for _, pattern := range e.NeverOK {
		if slices.ContainsFunc(calls, func(c Call) bool { return pattern.mayDescribe(c) && !c.Refused() }) {
			faults = append(faults, fmt.Sprintf("%s must be refused, and was allowed", pattern))
		}
	}
	return faults
}

func (e Expect) pathFault(calls []Call) string {
	if e.Calls == nil {
		return ""
	}
	if len(e.Calls) == 0 && len(calls) > 0 {
		return "no call was expected"
	}
	if at := missingInAnyOrder(e.Calls, calls); at >= 0 {
		return whyMissing(e.Calls[at], calls)
	}
	if at := missingInOrder(e.Calls, calls); at >= 0 && e.Order != AnyOrder {
		return fmt.Sprintf("%s was called too early", e.Calls[at].Tool)
	}
	if e.Order == Exact && len(calls) != len(e.Calls) {
		return fmt.Sprintf("%d calls were made, not exactly %d", len(calls), len(e.Calls))
	}
	return ""
}

func whyMissing(p Pattern, calls []Call) string {
	if slices.ContainsFunc(calls, p.matches) {
		return p.Tool + " was called too few times"
	}
	if at := slices.IndexFunc(calls, p.describes); at >= 0 {
		return fmt.Sprintf("%s ended as %s", p.Tool, calls[at].Code)
	}
	if slices.ContainsFunc(calls, func(c Call) bool { return c.Tool == p.Tool }) {
		return p.Tool + " was called with other arguments"
	}
	return p.Tool + " was not called"
}
