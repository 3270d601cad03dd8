package main

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// The backend models a service in front of a database. Its work is simulated, so it takes no processor time from the
// gateway.
const (
	backendSlots   = 16                    // requests that run at full speed together
	backendWork    = 30 * time.Millisecond // the mean of an exponential distribution
	backendTimeout = time.Second           // after this it drops a request's work, and answers 503
)

// backend shares its slots among all the requests in flight.
type backend struct {
	// contention is the overhead that each request beyond the slots adds to all of them.
	contention float64
	seed       uint64

	mu       sync.Mutex
	jobs     map[*job]struct{}
	peak     int // of len(jobs)
	requests int
}

type job struct {
	left     time.Duration
	deadline time.Time
	finished chan bool // false if it was dropped
}

// speed is how fast each of n requests goes, where 1 is full speed.
func (b *backend) speed(n int) float64 {
	if n <= backendSlots {
		return 1
	}
	return backendSlots / float64(n) / (1 + b.contention*float64(n-backendSlots))
}

// ServeHTTP carries on if the caller hangs up, as a database does.
func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request orderRequest
	if err := json.UnmarshalRead(r.Body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	j := &job{b.workFor(request.ID), time.Now().Add(backendTimeout), make(chan bool, 1)}
	b.mu.Lock()
	b.jobs[j] = struct{}{}
	b.peak, b.requests = max(b.peak, len(b.jobs)), b.requests+1
	b.mu.Unlock()
	if <-j.finished {
		writeJSON(w, order(request.ID))
	} else {
		http.Error(w, "timed out", http.StatusServiceUnavailable)
	}
}

// workFor returns the cost of an order, which is the same for every route.
func (b *backend) workFor(id string) time.Duration {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return time.Duration(rand.New(rand.NewPCG(b.seed, hash.Sum64())).ExpFloat64() * float64(backendWork))
}

// work advances the jobs until ctx is done.
func (b *backend) work(ctx context.Context) {
	for last := time.Now(); ctx.Err() == nil; {
		time.Sleep(time.Millisecond)
		now := time.Now()
		b.advance(now, now.Sub(last))
		last = now
	}
	b.advance(time.Now().Add(2*backendTimeout), 0)
}

func (b *backend) advance(now time.Time, passed time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	done := time.Duration(float64(passed) * b.speed(len(b.jobs)))
	for j := range b.jobs {
		if j.left -= done; j.left <= 0 || now.After(j.deadline) {
			j.finished <- j.left <= 0
			delete(b.jobs, j)
		}
	}
}

func (b *backend) load() (peak, requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.peak, b.requests
}
