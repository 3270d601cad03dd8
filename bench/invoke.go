package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/go-json-experiment/json"
)

const connections = 16

// invoke compares Dogwood with a bare reverse proxy, each in front of the same HTTP tool.
func invoke(ctx context.Context, b *bench) error {
	tool, stop, err := serveInProcess(http.HandlerFunc(serveOrder))
	if err != nil {
		return err
	}
	defer stop()
	compare := func(l load) ([][]round, error) {
		proxy := func(address string) command { return inDir(b.dir, b.self, "-as", "proxy", address, "http://"+tool) }
		return interleave(b.rounds(5),
			func() (round, error) {
				return b.throughDogwood(ctx, httpUpstream(tool), asRead+unthrottled, l, invokeClient)
			},
			func() (round, error) { return b.through(ctx, proxy, l, plainClient) },
		)
	}
	full, err := compare(load{users: connections, calls: b.size(50_000, 1000), warmUp: 50})
	if err != nil {
		return err
	}
	ours, theirs := each(full[0], round.perSecond), each(full[1], round.perSecond)
	rate := ours.median() / 2
	half, err := compare(load{users: connections, calls: b.size(20_000, 500), warmUp: 50, rate: rate})
	if err != nil {
		return err
	}
	ourTime, theirTime := each(full[0], round.microsecondsPerCall), each(full[1], round.microsecondsPerCall)
	ourTail, theirTail := each(half[0], round.p99), each(half[1], round.p99)
	var gateways []*process
	for _, r := range full[0] {
		gateways = append(gateways, r.server)
	}
	const work, peer = "`/v1/invoke`: ", "`ReverseProxy`: "
	b.add(
		throughputRow(work+"16 connections", ours, "`ReverseProxy`", theirs, atLeast(0.65)),
		row{work: work + "processor time a call", ours: ourTime.in(" µs"), beside: peer + theirTime.in(" µs"), result: ourTime.over(theirTime), unit: "× the time"},
		row{
			work: fmt.Sprintf("%sp99 at %s calls/s", work, number(rate)), ours: ourTail.in(" ms"), beside: peer + theirTail.in(" ms"),
			result: ourTail.minus(theirTail), unit: " ms more", target: under(1),
		},
		memoryRow(work+"peak memory", gateways, 200),
	)
	return nil
}

func httpUpstream(address string) string {
	return shopUpstream(`http: {url: "http://` + address + `"}`)
}

func invocation(n, user int) string {
	return `{"tool_name":"query_order","parameters":` + orderArguments(n, user) + `}`
}

func invokeClient(c *connection, user int) (caller, error) {
	return func(n int) error {
		return c.expect("/v1/invoke", invocation(n, user), `"result":`+maskedOrder(orderID(n)))
	}, signIn(c, user)
}

func plainClient(c *connection, user int) (caller, error) {
	return func(n int) error {
		return c.expect("/query_order", orderArguments(n, user), order(orderID(n)))
	}, signIn(c, user)
}

type orderRequest struct {
	ID string `json:"order_id"`
}

func serveOrder(w http.ResponseWriter, r *http.Request) {
	var request orderRequest
	if err := json.UnmarshalRead(r.Body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	writeJSON(w, order(request.ID))
}

func writeJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body) // The caller reports a lost answer.
}

// serveProxy runs the baseline, tuned to be as fast as it can be. With its defaults it would keep only two idle
// connections, and allocate 32 KiB for each answer.
func serveProxy(ctx context.Context, address, tool string) error {
	target, err := url.Parse(tool)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, ReadHeaderTimeout: answerLimit, Handler: &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true},
		BufferPool: &buffers{sync.Pool{New: func() any { return new(buffer) }}},
	}}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type (
	buffer  [32 << 10]byte
	buffers struct{ pool sync.Pool }
)

func (b *buffers) Get() []byte     { return b.pool.Get().(*buffer)[:] }
func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
