package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var errUnconfirmed = errors.New("z3 gave a call that the engine does not confirm")

// possible reports whether a question has a model in which the terms also hold.
func (s *solver) possible(ctx context.Context, e *encoder, terms ...string) (bool, error) {
	if slices.Contains(terms, no) {
		return false, nil
	}
	if !e.finished {
		e.finish()
	}
	if e.gap != "" {
		return false, fmt.Errorf("%s is not encoded for the solver", e.gap)
	}
	return s.satisfiable(ctx, asserting(e.text.String(), terms), s.timeout)
}

func asserting(script string, terms []string) string {
	if len(terms) == 0 {
		return script
	}
	return script + "(assert (and true " + strings.Join(terms, " ") + "))\n"
}

// example looks for a model of a goal that the engine confirms, with as many of the
// question's preferences as it can have. It reports false, and no error, if there is no model at all.
func (s *solver) example(ctx context.Context, e *encoder, goal string, confirm func(*model) bool) (bool, error) {
	if possible, err := s.possible(ctx, e, goal); !possible {
		return false, err
	}
	kept, checks := []string{goal}, 0
	const maxTries = 60 // a check that times out uses up a third of these
	holds := func(terms []string, timeout time.Duration) bool {
		possible, err := s.satisfiable(ctx, asserting(e.text.String(), terms), timeout)
		if checks++; errors.Is(err, errTimeout) {
			checks += maxTries / 3
		}
		return possible
	}
	// keep adds to kept the terms that are satisfiable together with it. If a whole list is
	// not, it tries each half.
	var keep func(terms []string, timeout time.Duration)
	keep = func(terms []string, timeout time.Duration) {
		switch {
		case len(terms) == 0 || checks > maxTries || ctx.Err() != nil:
		case holds(slices.Concat(kept, terms), timeout):
			kept = append(kept, terms...)
		case len(terms) > 1:
			keep(terms[:len(terms)/2], timeout)
			keep(terms[len(terms)/2:], timeout)
		}
	}
	keep(e.exact, s.timeout)
	exact := len(kept)
	keep(e.preferences, s.timeout/5)
	for _, count := range slices.Compact([]int{len(kept), exact, 1}) {
		if m := s.model(ctx, e); holds(kept[:count], s.timeout) && confirm(m) && m.err == nil {
			return true, nil
		}
	}
	return false, fmt.Errorf("%w%s", errUnconfirmed, e.caveat())
}

func (s *solver) model(ctx context.Context, e *encoder) *model {
	m := &model{encoder: e}
	m.literal = memoized(func(term string) string {
		if m.err == nil && !isLiteral(term) {
			term, m.err = s.evaluate(ctx, term)
		}
		return term
	})
	return m
}
