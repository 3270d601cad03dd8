package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	poolSize = 32
	// serverTimeout bounds the wait for a connection, and then the wait for a reply.
	serverTimeout = 2 * time.Second
	// trustIdleFor is how long an idle connection is assumed to be open. After that it is pinged before use.
	trustIdleFor = 3 * time.Second
)

// client sends commands to one server. It never sends a command twice by itself.
type client struct{ pool *redis.Pool }

func newClient(address string, options ...redis.DialOption) client {
	options = append(options, redis.DialConnectTimeout(time.Second), redis.DialTLSHandshakeTimeout(time.Second),
		redis.DialReadTimeout(serverTimeout), redis.DialWriteTimeout(serverTimeout))
	return client{&redis.Pool{
		MaxIdle: poolSize, MaxActive: poolSize, Wait: true, IdleTimeout: 30 * time.Minute,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			conn, err := redis.DialContext(ctx, "tcp", address, options...)
			if err != nil {
				return nil, err
			}
			return &connection{ConnWithTimeout: conn.(redis.ConnWithTimeout)}, nil
		},
		// Servers and load balancers close idle connections, and a commit that is sent
		// on a closed one has an unknown outcome.
		TestOnBorrowContext: func(ctx context.Context, conn redis.Conn, lastUsed time.Time) error {
			if time.Since(lastUsed) > trustIdleFor {
				_, _ = redis.DoWithTimeout(conn, timeLeft(ctx), "PING") // An error reply also shows that the connection is open.
			}
			return conn.Err()
		},
	}}
}

// timeLeft returns the time-out for one command. It is never zero, which would mean no limit.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(1, min(serverTimeout, time.Until(deadline)))
	}
	return serverTimeout
}

// do sends a command and waits for the reply, up to the context's deadline.
// Cancelling the context does not end that wait, because the reply is the only way to learn what happened.
func (c client) do(ctx context.Context, command string, arguments ...any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	conn, err := c.pool.GetContext(waiting)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return redis.DoWithTimeout(conn, timeLeft(ctx), command, arguments...)
}

// read runs a command that changes nothing, and retries it on a closed connection.
// After the server restarts, the pool may be full of those, and each try discards one.
func (c client) read(ctx context.Context, command string, arguments ...any) (any, error) {
	for tries := 0; ; tries++ {
		reply, err := c.do(ctx, command, arguments...)
		if err == nil {
			return reply, nil
		}
		failure, onNetwork := errors.AsType[*net.OpError](err)
		closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || onNetwork && (failure.Op == "read" || failure.Op == "write") && !failure.Timeout()
		if !closed || tries == poolSize {
			return nil, fmt.Errorf("read from the state server: %w", err)
		}
	}
}

// refusedWith reports whether the server answered with this error code.
func refusedWith(err error, code string) bool {
	refusal, ok := errors.AsType[redis.Error](err)
	return ok && strings.Contains(string(refusal), code+" ")
}

// connection removes itself from the pool when its server has become a replica.
// After a failover, only a new connection reaches the new primary under the same name.
type connection struct {
	redis.ConnWithTimeout
	demoted error
}

// DoWithTimeout implements redis.ConnWithTimeout.
func (c *connection) DoWithTimeout(timeout time.Duration, command string, arguments ...any) (any, error) {
	reply, err := c.ConnWithTimeout.DoWithTimeout(timeout, command, arguments...)
	if refusedWith(err, "READONLY") {
		c.demoted = err
	}
	return reply, err
}

// Err implements redis.Conn.
func (c *connection) Err() error { return cmp.Or(c.demoted, c.ConnWithTimeout.Err()) }
