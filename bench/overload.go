package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
)

// routes are the ways to the backend, from the direct one to the defaults. Dogwood's breaker and retries are its defaults in both.
var routes = []struct {
	name    string
	dogwood bool
	guards  string
}{
	{"direct", false, ""},
	{"Dogwood, sized to the backend", true, fmt.Sprintf("max_concurrency: %d\nrate_limit: {rate: 500}\ntimeout: %s\n", backendSlots, backendTimeout)},
	{"Dogwood, defaults", true, ""},
}

// overloadResult is what the users and the backend saw in one run.
type overloadResult struct {
	loadResult
	failed         int64 // calls that got no result, whether the gateway or the backend refused them
	peak, requests int
}

func (s overloadResult) percentFailed() float64 {
	return 100 * float64(s.failed) / float64(len(s.latencies))
}

// overload has 100 users send 5 calls each to a backend that cannot take them all at once. The backend without
// contention is the control, since limiting its load cannot raise its capacity.
func overload(ctx context.Context, b *bench) error {
	crowd := load{users: 100, calls: 500}
	results := table{{"backend", "route", "calls/s", "successes/s", "errors", "p99", "peak in flight", "requests at the backend"}}
	for _, contention := range []float64{0.02, 0} {
		var sides []func() (overloadResult, error)
		for _, route := range routes {
			var seed uint64 // The requests' costs differ between rounds, and are the same for every route.
			sides = append(sides, func() (overloadResult, error) {
				seed++
				return b.runOverload(ctx, &backend{contention: contention, seed: seed, jobs: map[*job]struct{}{}}, route.dogwood, route.guards, crowd)
			})
		}
		runs, err := interleave(b.rounds(3), sides...)
		if err != nil {
			return err
		}
		b.add(besideDirect(contention, runs[len(runs)-1], runs[0])...)
		for i, rounds := range runs {
			calls := float64(crowd.calls)
			results = append(results, []string{
				fmt.Sprintf("%g%% contention", 100*contention), routes[i].name,
				each(rounds, overloadResult.perSecond).in(""),
				each(rounds, func(s overloadResult) float64 { return (calls - float64(s.failed)) / s.took.Seconds() }).spread(""),
				each(rounds, overloadResult.percentFailed).spread("%"),
				each(rounds, overloadResult.p99).spread(" ms"),
				each(rounds, func(s overloadResult) float64 { return float64(s.peak) }).in(""),
				each(rounds, func(s overloadResult) float64 { return float64(s.requests) }).in(""),
			})
		}
	}
	b.tables = append(b.tables, results)
	return nil
}

// besideDirect judges the default settings against the direct route. Without contention
// that route has no errors, so Dogwood can only match it there.
func besideDirect(contention float64, defaults, direct []overloadResult) []row {
	fewer := under(0)
	if contention == 0 {
		fewer = atMost(0)
	}
	work := fmt.Sprintf("overload under the defaults, %g%% contention: ", 100*contention)
	ourErrors, theirErrors := each(defaults, overloadResult.percentFailed), each(direct, overloadResult.percentFailed)
	ourTail, theirTail := each(defaults, overloadResult.p99), each(direct, overloadResult.p99)
	return []row{
		{work: work + "errors", ours: ourErrors.in("%"), beside: "direct: " + theirErrors.in("%"), result: ourErrors.minus(theirErrors), unit: " points more", target: fewer},
		{work: work + "p99", ours: ourTail.in(" ms"), beside: "direct: " + theirTail.in(" ms"), result: ourTail.over(theirTail), unit: "× the time", target: under(1)},
	}
}

func (b *bench) runOverload(ctx context.Context, tool *backend, dogwood bool, guards string, crowd load) (overloadResult, error) {
	address, stop, err := serveInProcess(tool)
	if err != nil {
		return overloadResult{}, err
	}
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go tool.work(ctx)

	var failed atomic.Int64
	var result round
	if dogwood {
		result, err = b.throughDogwood(ctx, httpUpstream(address), asRead+guards, crowd, tolerant("/v1/invoke", invocation, maskedOrder, &failed))
	} else {
		result.loadResult, err = crowd.drive(ctx, address, tolerant("/query_order", orderArguments, order, &failed))
	}
	peak, requests := tool.load()
	return overloadResult{result.loadResult, failed.Load(), peak, requests}, err
}

// tolerant counts the failures that overload explains. Any other answer must be the right one.
func tolerant(path string, request func(n, user int) string, result func(id string) string, failed *atomic.Int64) client {
	return func(c *connection, user int) (caller, error) {
		return func(n int) error {
			response, body, err := c.post(path, request(n, user))
			switch want := result(orderID(n)); {
			case err != nil:
				return err
			case response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusBadGateway:
				failed.Add(1)
			case response.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(want)):
				return mismatch("got %s %s, want %s", response.Status, body, want)
			}
			return nil
		}, signIn(c, user)
	}
}
