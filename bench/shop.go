package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The gateway's scenarios share one tool, which looks up a shop's order.

const (
	shopContract = `name: query_order
version: 1.0.0
description: Looks up one of a customer's orders.
input_schema:
  type: object
  properties:
    order_id: {type: string, pattern: '^A\d+$'}
    user_id: {type: string}
    max_items: {type: integer}
  required: [order_id, user_id, max_items]
allowed_roles: [customer]
owner: args.user_id
sensitive_fields: [id_card, {field: customer.phone, keep: [3, 4]}]
upstream: shop
`
	// unthrottled keeps the token bucket in the path, and never empties it.
	unthrottled = "rate_limit: {rate: 1000000}\n"
	asRead      = "permission: read\n"
	shopPolicy  = `permit (principal == Agent::"support", action == Action::"invokeTool", resource == Tool::"query_order")
when { context.max_items <= 100 };
forbid (principal, action, resource) when { principal.user.roles.contains("suspended") };
`
)

func shopUpstream(setting string) string { return "upstreams: [{name: shop, " + setting + "}]\n" }

func orderID(n int) string { return fmt.Sprint("A", n) }

func orderArguments(n, user int) string {
	return fmt.Sprintf(`{"order_id":"A%d","user_id":"u%d","max_items":10}`, n, user)
}

// order returns the tool's result. It includes the order's id, so that an answer to a different call is detected.
func order(id string) string { return orderWith(id, "13800138000", "11010519491231002X") }

// maskedOrder returns that result as Dogwood must show it, with its masks applied.
func maskedOrder(id string) string { return orderWith(id, "138****8000", "***") }

func orderWith(id, phone, card string) string {
	return `{"order_id":"` + id + `","status":"shipped","total":199.5,"placed":"2026-01-31T09:30:00Z",` +
		`"customer":{"name":"Li Wei","phone":"` + phone + `","id_card":"` + card + `"},` +
		`"items":[{"sku":"KB-104","name":"Mechanical keyboard","quantity":1,"price":149.5},{"sku":"MS-210","name":"Wireless mouse","quantity":2,"price":25}],` +
		`"note":"Leave the parcel with the neighbour if nobody is at home."}`
}

// serveInProcess serves a handler on loopback until stop is called.
func serveInProcess(handler http.Handler) (address string, stop func(), err error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: answerLimit}
	go func() { _ = server.Serve(listener) }() // If it fails, so do the calls.
	return listener.Addr().String(), func() { _ = server.Close() }, nil
}

// secret signs the tokens of one run.
var secret = rand.Text() + rand.Text()

// signIn gives a connection the token of one of the shop's customers.
func signIn(c *connection, user int) error {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"iss": "bench", "aud": "dogwood", "exp": time.Now().Add(time.Hour).Unix(),
		"sub": fmt.Sprint("u", user), "agent_id": "support", "tenant_id": "acme", "roles": []string{"customer"},
	}).SignedString([]byte(secret))
	c.header("Authorization", "Bearer "+token)
	return err
}

// round is the result of a load, and the server process that took it, which has ended.
type round struct {
	loadResult
	server *process
	calls  int // with the warm-up
}

// microsecondsPerCall is the server's processor time, from its start to its end.
func (r round) microsecondsPerCall() float64 {
	return r.server.processorSeconds() * 1e6 / float64(r.calls)
}

// through starts a server, sends it a load, and stops it.
func (b *bench) through(ctx context.Context, server func(address string) command, l load, prepare client) (round, error) {
	address, err := freeAddress()
	if err != nil {
		return round{}, err
	}
	p, err := b.serve(ctx, server(address), address)
	if err != nil {
		return round{}, err
	}
	defer p.stop()
	result, err := l.drive(ctx, address, prepare)
	return round{result, p, l.total()}, err
}

// throughDogwood sends a load through a new gateway, and checks that its audit log holds every call. settings names
// the upstream, and guards is the rest of the contract.
func (b *bench) throughDogwood(ctx context.Context, settings, guards string, l load, prepare client) (round, error) {
	dir, err := b.folder("shop", map[string]string{
		"dogwood.yaml":        "auth: {jwt: {issuer: bench, audience: dogwood, secret_env: SECRET}}\n" + settings,
		"contracts/shop.yaml": shopContract + guards,
		"policies/shop.cedar": shopPolicy,
	})
	if err != nil {
		return round{}, err
	}
	result, err := b.through(ctx, func(address string) command {
		return command{dir: dir, args: []string{b.dogwood, "serve", "--listen", address}, env: []string{"SECRET=" + secret}}
	}, l, prepare)
	if err != nil {
		return round{}, err
	}
	got, err := b.countRecords(ctx, dir, "SELECT count(*) AS n FROM audit")
	if err != nil {
		return round{}, err
	}
	if got != l.total() {
		return round{}, mismatch("the audit log holds %d of %d calls", got, l.total())
	}
	return result, nil
}
