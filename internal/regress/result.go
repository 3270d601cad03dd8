package regress

import (
	"slices"
	"strings"
)

// The statuses of a question.
const (
	Pass  = "pass"
	Fail  = "fail"
	Stale = "stale"
)

// Result is the outcome of a run.
type Result struct {
	Questions  []Verdict      `json:"questions"`
	Summary    Summary        `json:"summary"`
	Models     []ModelSummary `json:"models"`
	Confusions []Confusion    `json:"confusions"`
	Uncovered  []string       `json:"uncovered"`
	Routes     []Route        `json:"routing,omitzero"` // only when models are compared
	Warnings   []string       `json:"warnings,omitzero"`
}

// OK reports whether the gate passes: nothing is stale, and the baseline accepts every failure.
func (r *Result) OK() bool { return r.Summary.Stale == 0 && r.Summary.Failed == r.Summary.Known }

// Summary counts verdicts.
type Summary struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Stale  int `json:"stale"`
	Known  int `json:"known"` // of the failed, those no worse than in the baseline
}

func (s *Summary) count(v *Verdict) {
	switch v.Status {
	case Pass:
		s.Passed++
	case Fail:
		s.Failed++
	case Stale:
		s.Stale++
	}
	if v.Known {
		s.Known++
	}
}

// Usage is the steps, tokens and time that a model used. Offline, the figures come from the cassette.
type Usage struct {
	Steps        int      `json:"steps"`
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	LatencyMS    int64    `json:"latency_ms"`
	Cost         *float64 `json:"cost,omitzero"` // nil without a price
}

func (u *Usage) add(more Usage) {
	u.Steps += more.Steps
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.LatencyMS += more.LatencyMS
}

func (u *Usage) price(s subject) {
	if s.Price != nil {
		u.Cost = new(s.cost(u.InputTokens, u.OutputTokens))
	}
}

// Verdict is how one model did on one question. Its calls, answer and message are those of the first run that failed,
// if one did. Its usage is the sum over all runs.
type Verdict struct {
	ID     string   `json:"id"`
	Model  string   `json:"model"`
	Status string   `json:"status"`
	File   string   `json:"file"`
	Line   int      `json:"line"`
	Tags   []string `json:"tags"`
	Ask    []string `json:"ask"`

	Message  string    `json:"message"`
	Expected []Pattern `json:"expected,omitzero"` // nil if the question does not say
	Calls    []Call    `json:"calls"`
	Answer   string    `json:"answer"`

	Score    `json:",inline"`
	Baseline *Score `json:"baseline,omitzero"`
	Known    bool   `json:"known"`
	Usage    `json:",inline"`

	question *Question
	attempts []*attempt
	mixups   []Confusion
}

func isStale(a *attempt) bool { return a.stale != "" }

func conclude(s subject, q *Question, attempts []*attempt, least MinPass) Verdict {
	v := Verdict{
		ID: q.ID, Model: s.Name, Status: Pass, Line: q.Pos.Line, Tags: q.Tags, Ask: q.Turns,
		Expected: q.Expect.allCalls(), Score: Score{Runs: len(attempts)}, question: q,
	}
	if q.Pos.File != nil {
		v.File = q.Pos.File.Name
	}
	if at := slices.IndexFunc(attempts, isStale); at >= 0 {
		v.Status, v.Message, v.Calls = Stale, attempts[at].stale, attempts[at].calls
		return v
	}
	v.attempts, v.Calls, v.Answer = attempts, attempts[0].calls, attempts[0].answer
	for _, a := range attempts {
		v.add(a.Usage)
		faults := q.Expect.faults(a)
		if len(faults) == 0 {
			v.Passes++
			continue
		}
		if v.Message == "" {
			v.Message, v.Calls, v.Answer = strings.Join(faults, "; "), a.calls, a.answer
		}
		if q.Expect.madeForbiddenCall(a) {
			v.Forbidden++
		}
		v.mixups = append(v.mixups, mixups(s.Name, v.Expected, a.calls)...)
	}
	if v.price(s); v.Passes < least.of(v.Runs) {
		if v.Status = Fail; v.Message == "" {
			v.Message = "the cassette holds fewer runs than --min-pass"
		}
	}
	return v
}
