package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// listen binds the address in the settings, and returns its URL too.
func listen(chosen *settings.Settings, certificate *certificate) (net.Listener, string, error) {
	address := chosen.Server.Listen
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, "", fmt.Errorf("cannot listen on %q; write a host and a port, like %s", address, settings.DefaultListen)
	}
	if chosen.Auth.JWT == nil && !identity.IsLoopback(address) {
		return nil, "", fmt.Errorf("without auth the gateway believes every caller, so it listens only on loopback; use %s in place of %s, or set auth.jwt in %s",
			settings.DefaultListen, address, settings.File)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if certificate == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	config := &tls.Config{GetCertificate: certificate.get, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
}

// HTTPServer returns a server for the gateway, with its limits on slow and large requests.
func (g *Gateway) HTTPServer() *http.Server {
	return &http.Server{
		Handler:        g,
		ReadTimeout:    g.server.ReadTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		BaseContext:    func(net.Listener) context.Context { return g.aborted },
		ErrorLog:       slog.NewLogLogger(g.Logger.Handler(), slog.LevelWarn),
	}
}

// Shutdown stops the server, and lets running calls finish.
// Calls that outlast server.drain_timeout are cancelled, and get two more seconds to be recorded.
func (g *Gateway) Shutdown(server *http.Server) {
	g.drain()
	ctx, cancel := context.WithTimeout(context.Background(), g.server.DrainTimeout)
	defer cancel()
	// The port stays open for two-step calls, whose callers still have to send their results.
	await(ctx, func() bool { return g.Engine.Waiting() == 0 })
	if errors.Is(server.Shutdown(ctx), context.DeadlineExceeded) || !g.running.wait(ctx) {
		g.Logger.Warn("cancelling the calls that outlasted server.drain_timeout")
	}
	g.abort()
	ctx, cancel = context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	g.running.wait(ctx)
	_ = server.Close() // Its listener is closed already.
}

// certificate is a key pair that can be renewed while the gateway listens.
type certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
}

// openCertificate returns nil if TLS is off.
func openCertificate(certFile, keyFile string) (*certificate, error) {
	switch {
	case certFile == "" && keyFile == "":
		return nil, nil
	case certFile == "" || keyFile == "":
		return nil, errors.New("server.tls needs both cert and key")
	}
	c := &certificate{certFile: certFile, keyFile: keyFile}
	return c, c.load()
}

func (c *certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("server.tls: %w", err)
	}
	c.current.Store(&pair)
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.current.Load(), nil
}

// tracker counts work in progress, for shutdown to wait on. Unlike a
// sync.WaitGroup, it lets work begin during the wait, and the wait has a deadline.
type tracker struct{ running atomic.Int64 }

func (t *tracker) enter() { t.running.Add(1) }
func (t *tracker) leave() { t.running.Add(-1) }

// wait reports whether the work ended before ctx did.
func (t *tracker) wait(ctx context.Context) bool {
	return await(ctx, func() bool { return t.running.Load() == 0 })
}

// await polls done until it returns true or ctx ends, and reports whether it returned true.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}
