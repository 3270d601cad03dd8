package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

// connection is one kept-alive HTTP connection. It is used in place of http.Client because the load generator shares
// the cores with what it measures, and that client's own cost would pull every ratio towards 1.
type connection struct {
	net.Conn
	in      *bufio.Reader
	headers string // lines, each with its CRLF
	request []byte
	body    bytes.Buffer
}

const answerLimit = time.Minute

func dial(address string) (*connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, in: bufio.NewReader(conn), headers: "Host: " + address + "\r\nContent-Type: application/json\r\n"}, nil
}

// header adds a header to every later request.
func (c *connection) header(name, value string) { c.headers += name + ": " + value + "\r\n" }

// post returns a body that is valid until the next request.
func (c *connection) post(path, body string) (*http.Response, []byte, error) {
	c.request = c.request[:0]
	for _, part := range []string{"POST ", path, " HTTP/1.1\r\n", c.headers, "Content-Length: ", strconv.Itoa(len(body)), "\r\n\r\n", body} {
		c.request = append(c.request, part...)
	}
	if err := c.SetDeadline(time.Now().Add(answerLimit)); err != nil {
		return nil, nil, err
	}
	if _, err := c.Write(c.request); err != nil {
		return nil, nil, err
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(response.Body)
	return response, c.body.Bytes(), err
}

// expect posts, and requires a success that holds the wanted text.
func (c *connection) expect(path, body, want string) error {
	response, got, err := c.post(path, body)
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.Contains(got, []byte(want))) {
		return mismatch("got %s %s, want %s", response.Status, got, want)
	}
	return err
}

// caller makes the call with a given number, and checks its answer.
type caller func(n int) error

// client prepares one user's connection for calls.
type client func(c *connection, user int) (caller, error)

// load is a fixed number of calls from a fixed number of users.
type load struct {
	users, calls int
	warmUp       int     // calls of each user that are not timed
	rate         float64 // calls a second; 0 sends each as soon as the last is answered
}

// loadResult is the time that a load took, and the latency of each call.
type loadResult struct {
	took      time.Duration
	latencies series // of each call, in milliseconds
}

func (s loadResult) perSecond() float64 { return float64(len(s.latencies)) / s.took.Seconds() }
func (s loadResult) p99() float64       { return s.latencies.percentile(99) }

func (l load) total() int { return l.calls + l.users*l.warmUp }

// drive sends the load to an address. The first wrong answer ends it.
func (l load) drive(ctx context.Context, address string, prepare client) (loadResult, error) {
	callers := make([]caller, l.users)
	for user := range callers {
		c, err := dial(address)
		if err != nil {
			return loadResult{}, err
		}
		defer c.Close()
		if callers[user], err = prepare(c, user); err != nil {
			return loadResult{}, fmt.Errorf("connect user %d: %w", user, err)
		}
	}
	if _, err := (load{users: l.users, calls: l.users * l.warmUp}).send(ctx, callers); err != nil {
		return loadResult{}, err
	}
	return l.send(ctx, callers)
}

func (l load) send(ctx context.Context, callers []caller) (loadResult, error) {
	group, ctx := errgroup.WithContext(ctx)
	latencies, start := make(series, l.calls), time.Now()
	for user, call := range callers {
		group.Go(func() error {
			for n := user; n < l.calls; n += l.users {
				from := l.await(start, n)
				if err := call(n); err != nil {
					return err
				}
				latencies[n] = time.Since(from).Seconds() * 1000
				if err := ctx.Err(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return loadResult{time.Since(start), latencies}, err
}

// await waits until a call is due, and returns the time from which its latency is measured. A call that a slow answer
// has delayed is measured from when it was due, so that a stall shows in the latencies.
func (l load) await(start time.Time, n int) time.Time {
	if l.rate > 0 {
		due := start.Add(time.Duration(float64(n) / l.rate * float64(time.Second)))
		wait := time.Until(due)
		if wait <= 0 {
			return due
		}
		time.Sleep(wait)
	}
	return time.Now()
}
