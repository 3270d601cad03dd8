package upstream

import (
	"context"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
)

// userIdle is how long a user's session outlives their last call.
const userIdle = 15 * time.Minute

// perUserDriver gives each user a separate session with an MCP server that uses
// their own tokens, because a server may keep a user's state in the session.
type perUserDriver struct {
	shared *mcpConfig
	port   *httpDriver // The gateway has no token of its own, so a health check can only test that the port is open.

	mu      sync.Mutex
	users   map[userKey]*userSession
	closed  bool
	closing sync.WaitGroup
}

// userKey identifies a user's session. It includes the caller's token only if the token names no user.
type userKey struct{ tenant, user, agent, token string }

type userSession struct {
	*mcpDriver
	listOnce sync.Once

	// perUserDriver.mu guards these.
	calls    int
	lastUsed time.Time
}

func newPerUserDriver(shared *mcpConfig) *perUserDriver {
	return &perUserDriver{shared: shared, port: &httpDriver{endpoint: newEndpoint(shared.URL, shared.Headers)}, users: map[userKey]*userSession{}}
}

func (d *perUserDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	token := oauth.CallerIn(ctx)
	if token == "" { // Without this check, the session would use the token of an earlier call.
		return runtime.Reply{}, unsent{oauth.ErrNoCaller}
	}
	key := userKey{tenant: call.Caller.Tenant, user: call.Caller.User, agent: call.Caller.Agent}
	if key.user == "" {
		key.token = token
	}
	u := d.enter(key)
	if u == nil {
		return runtime.Reply{}, unsent{errClosed}
	}
	defer d.leave(u)
	u.callerToken.Store(&token)
	s, err := u.session(ctx)
	if err != nil {
		return runtime.Reply{}, err
	}
	// The list says which tools run as tasks, and which arguments go in headers. Most calls work without it.
	u.listOnce.Do(func() { _ = u.list(ctx, s) })
	return u.call(ctx, call)
}

func (d *perUserDriver) enter(key userKey) *userSession {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil
	}
	u := d.users[key]
	if u == nil {
		// One user's tool list is not checked for drift, and their notifications are not sent to other clients.
		c := d.shared
		config := &mcpConfig{MCPUpstream: c.MCPUpstream, name: c.name, owner: c.owner, log: c.log, tokens: c.tokens, onNotice: func(string, jsonvalue.Raw) {}}
		u = &userSession{mcpDriver: newMCPDriver(config, &driftWatch{upstream: c.name, log: c.log})}
		d.users[key] = u
	}
	u.calls++
	return u
}

func (d *perUserDriver) leave(u *userSession) {
	d.mu.Lock()
	defer d.mu.Unlock()
	u.calls--
	u.lastUsed = time.Now()
}

func (d *perUserDriver) check(ctx context.Context) error {
	d.mu.Lock()
	for key, u := range d.users {
		if u.calls == 0 && time.Since(u.lastUsed) > userIdle {
			delete(d.users, key)
			d.closing.Go(u.close)
		}
	}
	d.mu.Unlock()
	return d.port.check(ctx)
}

func (d *perUserDriver) close() {
	d.mu.Lock()
	d.closed = true
	for _, u := range d.users {
		d.closing.Go(u.close)
	}
	d.mu.Unlock()
	d.closing.Wait()
}
