package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
)

// besideMCPProxy compares Dogwood with npm's mcp-proxy, each in front of the same stdio server.
func besideMCPProxy(ctx context.Context, b *bench) error {
	const work, peer = "`tools/call` to a stdio server", "`mcp-proxy`"
	proxy, err := program("mcp-proxy")
	if err != nil {
		return err
	}
	server := func(address string) command {
		host, port, _ := net.SplitHostPort(address)
		return inDir(b.dir, proxy, "--host", host, "--port", port, "--server", "stream", "--no-eventStore", "--", b.self, "-as", "mcp-server")
	}
	// The warm-up is long, so that Node's JIT compiler has done its work.
	l := load{users: connections, calls: b.size(10_000, 200), warmUp: b.size(300, 2)}
	upstream := shopUpstream(fmt.Sprintf("mcp: {command: [%q, -as, mcp-server]}", b.self))
	return b.compareMCP(work, peer, 2,
		func() (round, error) { return b.throughDogwood(ctx, upstream, asRead+unthrottled, l, dogwoodMCPClient) },
		func() (round, error) { return b.through(ctx, server, l, mcpClient(signIn, "query_order", order)) },
	)
}

// besideContextForge compares Dogwood with IBM's ContextForge, each in front of the same MCP server over HTTP.
func besideContextForge(ctx context.Context, b *bench) error {
	const work, peer = "`tools/call` to an HTTP server", "ContextForge"
	binary, err := program("mcpgateway")
	if err != nil {
		return err
	}
	tool, stop, err := serveInProcess(http.HandlerFunc(serveMCPRequest))
	if err != nil {
		return err
	}
	defer stop()
	url := "http://" + tool + "/mcp"
	forge, address, err := b.startContextForge(ctx, binary, url)
	if err != nil {
		return err
	}
	defer forge.stop()
	// The peer gets fewer calls, since it would take minutes for as many as Dogwood gets.
	ours, theirs := load{users: connections, calls: b.size(10_000, 200), warmUp: 10}, load{users: connections, calls: b.size(800, 48), warmUp: b.size(10, 2)}
	return b.compareMCP(work, peer, 10,
		func() (round, error) {
			return b.throughDogwood(ctx, shopUpstream(fmt.Sprintf("mcp: {url: %q}", url)), asRead+unthrottled, ours, dogwoodMCPClient)
		},
		func() (round, error) {
			result, err := theirs.drive(ctx, address, mcpClient(signInToContextForge, "shop-query-order", order))
			return round{loadResult: result}, err
		},
	)
}

func (b *bench) compareMCP(work, peer string, factor float64, dogwood, other func() (round, error)) error {
	runs, err := interleave(b.rounds(5), dogwood, other)
	if err != nil {
		return err
	}
	b.add(throughputRow(work, each(runs[0], round.perSecond), peer, each(runs[1], round.perSecond), atLeast(factor)))
	return nil
}

var dogwoodMCPClient = mcpClient(signIn, "query_order", maskedOrder)

// mcpClient opens a session over streamable HTTP, and calls a tool in it.
func mcpClient(authorize func(*connection, int) error, tool string, result func(id string) string) client {
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpRevision +
		`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	return func(c *connection, user int) (caller, error) {
		c.header("Accept", "application/json, text/event-stream")
		if err := authorize(c, user); err != nil {
			return nil, err
		}
		response, body, err := c.post("/mcp", initialize)
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("initialize: %s %s", response.Status, body)
		}
		c.header("Mcp-Protocol-Version", mcpRevision)
		if session := response.Header.Get("Mcp-Session-Id"); session != "" {
			c.header("Mcp-Session-Id", session)
		}
		_, _, err = c.post("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		id := 0
		return func(n int) error {
			id++
			call := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, orderArguments(n, user))
			return c.expect("/mcp", call, strconv.Quote(result(orderID(n))))
		}, err
	}
}
