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
	// poolWait bounds the wait for a connection that another call is using.
	poolWait = 2 * time.Second
	// trustIdleFor is how long an idle connection is assumed to be open. After that it is pinged before use.
	trustIdleFor = 3 * time.Second
)

// client sends commands to one server. It never sends a command twice by itself.
type client struct {
	clientLimits
	pool *redis.Pool
}

type clientLimits struct {
	dialTimeout, readTimeout time.Duration
	poolSize                 int
}

var defaultLimits = clientLimits{dialTimeout: time.Second, readTimeout: 2 * time.Second, poolSize: 32}

func newClient(address string, limits clientLimits, options ...redis.DialOption) client {
	options = append(options, redis.DialConnectTimeout(limits.dialTimeout), redis.DialTLSHandshakeTimeout(limits.dialTimeout),
		redis.DialReadTimeout(limits.readTimeout), redis.DialWriteTimeout(limits.readTimeout))
	return client{limits, &redis.Pool{
		MaxIdle: limits.poolSize, MaxActive: limits.poolSize, Wait: true, IdleTimeout: 30 * time.Minute,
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
				_, _ = redis.DoWithTimeout(conn, limits.timeLeft(ctx), "PING") // An error reply also shows that the connection is open.
			}
			return conn.Err()
		},
	}}
}

// timeLeft returns the time-out for one command. It is never zero, which would mean no limit.
func (l clientLimits) timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(1, min(l.readTimeout, time.Until(deadline)))
	}
	return l.readTimeout
}

// do sends a command and waits for the reply, up to the context's deadline.
// Cancelling the context does not end that wait, because the reply is the only way to learn what happened.
func (c client) do(ctx context.Context, command string, arguments ...any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, poolWait+c.dialTimeout)
	defer cancel()
	conn, err := c.pool.GetContext(waiting)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return redis.DoWithTimeout(conn, c.timeLeft(ctx), command, arguments...)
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
		if !closed || tries == c.poolSize {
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
