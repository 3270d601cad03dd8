package runtime

import (
	"bytes"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Session is what one conversation has done. The gateway and replay change it
// through the same methods.
type Session struct {
	// Epoch is when the state began, and Touched when it last changed, in milliseconds.
	Epoch   int64 `json:"epoch"`
	Touched int64 `json:"touched"`
	// Counter goes up by two with each change. That leaves an odd number for the
	// calls that are decided between two changes and write nothing.
	Counter int64 `json:"counter"`
	// Marks tell its latest changes apart; see stamp.
	Marks string `json:"marks,omitzero"`
	Held  hold   `json:"held,omitzero"`

	Succeeded []string          `json:"called,omitempty"`
	Totals    map[string]Ledger `json:"totals,omitempty"`
	LastCall  string            `json:"last_call,omitzero"`
	Repeats   int64             `json:"repeats,omitzero"`

	BrokenFacts map[string][]string `json:"broken_facts,omitempty"`
	storedFacts []byte              // parsed only when a call reads or changes them
	facts       *expr.Facts
}

var sessionFields = jsonvalue.FieldsOf[Session]()

// decodeSession reads a session's two lines: the fields above, then the facts.
func decodeSession(stored []byte) (*Session, error) {
	s := &Session{}
	if stored == nil {
		return s, nil
	}
	fields, facts, _ := bytes.Cut(stored, []byte("\n"))
	err := sessionFields.Unmarshal(fields, s)
	s.storedFacts = facts
	return s, err
}

func (s *Session) encode() []byte {
	facts := s.storedFacts
	if s.facts != nil {
		s.BrokenFacts, facts = s.facts.Broken, nil
		// One fact a line, so that each value has the whole nesting limit to itself.
		for _, name := range jsonvalue.Keys(s.facts.Values) {
			facts = append(append(jsonvalue.AppendQuote(facts, name), '\n'), jsonvalue.Encode(s.facts.Values[name])...)
			facts = append(facts, '\n')
		}
	}
	return append(append(encode(s), '\n'), facts...)
}

// Called returns the tools that have succeeded.
func (s *Session) Called() []string { return s.Succeeded }

// Facts returns what the session remembers.
func (s *Session) Facts() *expr.Facts {
	if s.facts != nil {
		return s.facts
	}
	s.facts = &expr.Facts{Values: jsonvalue.Object{}, Broken: s.BrokenFacts}
	var unreadable []expr.FactChange
	for rest := s.storedFacts; len(rest) > 0; {
		var quoted, text []byte
		quoted, rest, _ = bytes.Cut(rest, []byte("\n"))
		text, rest, _ = bytes.Cut(rest, []byte("\n"))
		name, _ := jsonvalue.Parse(quoted)
		fact, _ := name.(string)
		value, err := jsonvalue.Parse(text)
		s.facts.Values[fact] = value
		if err != nil {
			unreadable = append(unreadable, expr.FactChange{Fact: fact, Broken: err})
		}
	}
	for _, change := range unreadable {
		s.facts.Apply(change)
	}
	return s.facts
}

// RepeatsOf counts the calls just like this one that came right before it.
func (s *Session) RepeatsOf(d *Decision) int64 {
	if d.Budget().MaxRepeats == 0 || s.LastCall != d.Fingerprint() {
		return 0
	}
	return s.Repeats
}

// Reserve counts a call that is about to run. It reports whether the session changed.
func (s *Session) Reserve(d *Decision) (changed bool) {
	if d.Budget().MaxRepeats > 0 {
		s.LastCall, s.Repeats, changed = d.Fingerprint(), s.RepeatsOf(d)+1, true
	}
	for _, a := range d.Addends {
		if a.inSession() && !a.Amount.IsZero() {
			_, empty := s.keysOf(d, a.Total)
			for _, name := range empty {
				delete(s.Totals, name)
			}
			s.setTotal(a, s.Totals[a.name()].Add(d.Now, a.Total.Window, a.Amount))
			changed = true
		}
	}
	return changed
}

// Release gives back the totals of a call that certainly did not act. The call
// still counts as made, or a model could repeat a failing one for ever.
func (s *Session) Release(d *Decision) {
	for _, a := range d.Addends {
		if a.inSession() {
			s.setTotal(a, s.Totals[a.name()].Remove(d.Now, a.Total.Window, a.Amount))
		}
	}
}

// Succeed notes a call that succeeded, and rewrites any change that there was no
// room for. It reports whether the session changed.
func (s *Session) Succeed(tool string, changes []expr.FactChange) (changed bool) {
	for i, change := range changes {
		changes[i] = s.Facts().Apply(change)
	}
	if slices.Contains(s.Succeeded, tool) {
		return len(changes) > 0
	}
	s.Succeeded = append(slices.Clip(s.Succeeded), tool)
	return true
}
