package runtime

import (
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// windowParts is the number of intervals into which a breaker's sliding window is divided.
const windowParts = 10

// callCount counts the calls that ended in one interval of a breaker's window.
type callCount struct {
	At       int64 `json:"at"` // when the interval began, in Unix milliseconds
	Calls    int64 `json:"calls"`
	Failures int64 `json:"failures,omitzero"`
}

type callCounts []callCount

// add adds more to the counts, and drops the intervals that have left the window.
func (counts callCounts) add(now time.Time, window time.Duration, more ...callCount) callCounts {
	for _, added := range more {
		if at := slices.IndexFunc(counts, func(c callCount) bool { return c.At == added.At }); at >= 0 {
			counts[at].Calls += added.Calls
			counts[at].Failures += added.Failures
		} else {
			counts = append(counts, added)
		}
	}
	return slices.DeleteFunc(counts, func(c callCount) bool { return now.UnixMilli()-c.At >= window.Milliseconds() })
}

func (counts callCounts) sum() (all callCount) {
	for _, c := range counts {
		all.Calls, all.Failures = all.Calls+c.Calls, all.Failures+c.Failures
	}
	return all
}

func (counts callCounts) trip(breaker contract.Breaker) bool {
	all := counts.sum()
	return all.Calls >= int64(breaker.MinRequests) && float64(all.Failures) >= breaker.FailureRate*float64(all.Calls)
}

// tally counts this gateway's calls to a tool that have not been written to the store yet.
type tally struct {
	// sharing is held while counts are stored, so that calls which fail together write once.
	sharing sync.Mutex

	mu       sync.Mutex
	unshared callCounts
	sharedAt time.Time
}

// count adds a call, and reports whether the counts should be stored now. A failure is stored at once. Successes are stored only
// while the breaker has failures to weigh them against, so calls to a healthy tool never write to a key that all gateways share.
func (t *tally) count(now time.Time, window time.Duration, failed, breakerHasFailures bool) (due bool) {
	part := max(1, window.Milliseconds()/windowParts)
	call := callCount{At: now.UnixMilli() / part * part, Calls: 1}
	if failed {
		call.Failures = 1
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unshared = t.unshared.add(now, window, call)
	if due = failed || breakerHasFailures && now.Sub(t.sharedAt) >= min(time.Second, window/windowParts); due {
		t.sharedAt = now
	}
	return due
}

func (t *tally) take() (counts callCounts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts, t.unshared = t.unshared, nil
	return counts
}
