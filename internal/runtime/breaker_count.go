package runtime

import (
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// windowParts is how finely a breaker's window slides.
const windowParts = 10

// callCount is the calls that ended in one part of a breaker's window.
type callCount struct {
	At       int64 `json:"at"` // when the part began, in milliseconds
	Calls    int64 `json:"calls"`
	Failures int64 `json:"failures,omitzero"`
}

type callCounts []callCount

// add returns the counts with more added, less those that have left the window.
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

// tally is this gateway's calls of a tool that the store has not been told of.
type tally struct {
	// sharing is held while counts are stored, so that calls which fail together write once.
	sharing sync.Mutex

	mu       sync.Mutex
	unshared callCounts
	sharedAt time.Time
}

// count adds a call, and reports whether the store is to be told now: of a failure
// at once, and of successes only while there are failures to weigh them against.
// A healthy tool's calls thus never write to a key that all gateways share.
func (t *tally) count(now time.Time, window time.Duration, failed, troubled bool) (due bool) {
	part := max(1, window.Milliseconds()/windowParts)
	call := callCount{At: now.UnixMilli() / part * part, Calls: 1}
	if failed {
		call.Failures = 1
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unshared = t.unshared.add(now, window, call)
	if due = failed || troubled && now.Sub(t.sharedAt) >= min(time.Second, window/windowParts); due {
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
