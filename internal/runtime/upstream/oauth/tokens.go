// Package oauth gets the access tokens with which the gateway reaches an upstream.
// No error of this package holds a token or a secret.
package oauth

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// ErrNoCaller means that a token exchange was needed, but the caller has no token.
var ErrNoCaller = &Error{Denied: true, Reason: "each user reaches it with their own token, and this caller has none that auth.jwt verified"}

type callerKey struct{}

// WithCaller gives a context the verified token of whoever is calling, for an exchange.
func WithCaller(ctx context.Context, token string) context.Context {
	if token == "" {
		return ctx
	}
	return context.WithValue(ctx, callerKey{}, token)
}

// CallerIn returns the token that WithCaller gave, or "".
func CallerIn(ctx context.Context) string {
	token, _ := ctx.Value(callerKey{}).(string)
	return token
}

const (
	keepUndated = 5 * time.Minute  // how long to keep a token whose server gave no lifetime
	keepRefusal = 2 * time.Second  // how long to keep a failure, so that health checks and retries do not flood the authorization server
	renewEarly  = 30 * time.Second // how early to renew a token, so that it does not expire in transit
)

// Tokens holds one upstream's tokens: one for each caller's token if they are exchanged, else one for all.
type Tokens struct {
	upstream string
	address  string // with its ${VAR}s
	config   *settings.OAuth

	mu     sync.Mutex
	cached map[[sha256.Size]byte]*entry
	swept  time.Time
}

// entry is one request for a token, which every call that needs it waits for.
type entry struct {
	done     chan struct{}
	token    string
	err      error
	fromFile bool

	// Tokens.mu guards these.
	until    time.Time // zero while the request is under way
	rejected bool
}

func (e *entry) stale(now time.Time) bool { return !e.until.IsZero() && now.After(e.until) }

// New returns the tokens of the upstream at an address, or nil if config is nil.
func New(upstream, address string, config *settings.OAuth) *Tokens {
	if config == nil {
		return nil
	}
	return &Tokens{upstream: upstream, address: address, config: config, cached: map[[sha256.Size]byte]*entry{}}
}

// PerUser reports whether a request needs a caller. t may be nil.
func (t *Tokens) PerUser() bool { return t != nil && t.config.PerUser() }

// Send sends a request with a token, and redacts that token from the response.
// A 401 invalidates the token and shows that the request was not processed, so the request is sent again unless the token was new.
// The error is an *Error if there was no token to send.
func (t *Tokens) Send(ctx context.Context, request *http.Request, send func(context.Context, *http.Request) (*http.Response, error)) (*http.Response, error) {
	const mostTries = 3 // with a token from memory, one from a sign-in's file, and a new one
	for try := 1; ; try++ {
		e, wasCached, err := t.get(ctx)
		if err != nil {
			return nil, err
		}
		request = request.Clone(ctx)
		request.Header.Set("Authorization", "Bearer "+e.token)
		response, err := send(ctx, request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusUnauthorized {
			t.mu.Lock()
			e.rejected = true
			t.mu.Unlock()
			if (wasCached || e.fromFile) && try < mostTries {
				_ = response.Body.Close()
				continue
			}
		}
		response.Body = redactToken(response.Body, e.token)
		return response, nil
	}
}

func (t *Tokens) get(ctx context.Context) (e *entry, wasCached bool, err error) {
	var subject string
	if t.PerUser() {
		if subject = CallerIn(ctx); subject == "" {
			return nil, false, ErrNoCaller
		}
	}
	key, now := sha256.Sum256([]byte(subject)), time.Now()
	t.mu.Lock()
	last := t.cached[key]
	if e = last; last == nil || last.rejected || last.stale(now) {
		var rejected string
		if last != nil && last.rejected {
			rejected = last.token
		}
		if now.Sub(t.swept) > time.Minute {
			t.swept = now
			maps.DeleteFunc(t.cached, func(_ [sha256.Size]byte, e *entry) bool { return e.stale(now) })
		}
		e = &entry{done: make(chan struct{})}
		t.cached[key] = e
		go t.fill(e, subject, rejected)
	}
	wasCached = !e.until.IsZero()
	t.mu.Unlock()
	select {
	case <-e.done:
		return e, wasCached, e.err
	case <-ctx.Done():
		return nil, false, unreachable(ctx.Err())
	}
}

// fill fetches a token. It ignores the cancellation of the call that started it,
// because other calls may be waiting, and an interrupted refresh can lose the sign-in.
func (t *Tokens) fill(e *entry, subject, rejected string) {
	defer close(e.done)
	ctx, cancel := context.WithTimeout(context.Background(), 2*requestTimeout)
	defer cancel()
	var token *oauth2.Token
	if t.config.Grant == settings.Login {
		token, e.err = t.fromLogin(ctx, e, rejected)
	} else {
		token, e.err = t.fromGrant(ctx, subject)
	}
	keep := keepRefusal
	if e.err == nil {
		if e.token, keep = token.AccessToken, keepUndated; !token.Expiry.IsZero() {
			left := time.Until(token.Expiry)
			keep = left - min(renewEarly, left/2)
		}
		if t.config.Grant == settings.Login {
			keep = min(keep, rereadEvery)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	e.until = time.Now().Add(keep)
}
