package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

// asWrite makes each call reserve a request id and a total, and store its outcome.
const asWrite = `permission: write
confirm: "false"
totals: {items: {add: args.max_items, scope: user, window: 1h}}
`

// stores puts the same writes through Valkey and through the embedded file.
func stores(ctx context.Context, b *bench) error {
	valkey, err := program("valkey-server")
	if err != nil {
		return err
	}
	if err := b.writesInTheEngine(ctx); err != nil {
		return err
	}
	return b.callsThroughAGateway(ctx, valkey)
}

func (b *bench) writesInTheEngine(ctx context.Context) error {
	found, err := b.goBench(ctx, "runtime", "^BenchmarkWrite$", b.rounds(3), fmt.Sprintf("-test.benchtime=%dx", b.size(5000, 100)))
	if err != nil {
		return err
	}
	rates, err := found.get("calls/s", "Write/valkey", "Write/file")
	if err != nil {
		return err
	}
	trips, err := found.get("trips/call", "Write/valkey")
	if err != nil {
		return err
	}
	const work = "a write that uses every kind of state, on Valkey"
	b.add(
		throughputRow(work, rates[0], "the file", rates[1], target{}),
		row{work: work + ": round trips", result: trips[0].highest(), target: atMost(3)},
	)
	return nil
}

// callsThroughAGateway gives the rates by which a deployment is sized.
func (b *bench) callsThroughAGateway(ctx context.Context, valkey string) error {
	tool, stop, err := serveInProcess(http.HandlerFunc(serveOrder))
	if err != nil {
		return err
	}
	defer stop()
	for _, kind := range []struct {
		name, contract string
		client         client
		calls          int
	}{{"reads", asRead, invokeClient, 20_000}, {"writes", asWrite, writeClient, 5000}} {
		with := func(state string) (round, error) {
			l := load{users: connections, calls: b.size(kind.calls, 100), warmUp: 5}
			return b.throughDogwood(ctx, httpUpstream(tool)+state, kind.contract+unthrottled, l, kind.client)
		}
		runs, err := interleave(b.rounds(3),
			func() (round, error) {
				server, address, err := b.startValkey(ctx, valkey)
				if err != nil {
					return round{}, err
				}
				defer server.stop()
				return with(`state: {url: "redis://` + address + `"}`)
			},
			func() (round, error) { return with("") },
		)
		if err != nil {
			return err
		}
		b.add(throughputRow("`/v1/invoke` "+kind.name+", on Valkey", each(runs[0], round.perSecond), "the file", each(runs[1], round.perSecond), target{}))
	}
	return nil
}

// startValkey starts an empty server with the settings that docs/state.md asks for.
func (b *bench) startValkey(ctx context.Context, binary string) (p *process, address string, err error) {
	dir, err := b.folder("valkey", nil)
	if err != nil {
		return nil, "", err
	}
	if address, err = freeAddress(); err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(address)
	p, err = b.serve(ctx, inDir(dir, binary, "--bind", host, "--port", port,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"), address)
	return p, address, err
}

// writeClient gives each call a request id of its own, so that none is answered as a repeat.
func writeClient(c *connection, user int) (caller, error) {
	sent := 0
	return func(n int) error {
		sent++
		call := fmt.Sprintf(`{"tool_name":"query_order","request_id":"%d-%d","parameters":%s}`, user, sent, orderArguments(n, user))
		return c.expect("/v1/invoke", call, `"result":`+maskedOrder(orderID(n)))
	}, signIn(c, user)
}
