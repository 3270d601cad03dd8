package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"runtime"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// startContextForge starts IBM's gateway on a new database, with a worker for each core, and registers an MCP server with it.
func (b *bench) startContextForge(ctx context.Context, binary, server string) (p *process, address string, err error) {
	dir, err := b.folder("contextforge", nil)
	if err != nil {
		return nil, "", err
	}
	if address, err = freeAddress(); err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(address)
	password := "aZ9!" + rand.Text()
	workers := runtime.NumCPU()
	args := []string{
		binary, "--host", host, "--port", port, "--no-access-log", "--workers", fmt.Sprint(workers),
		"--timeout-worker-healthcheck", "300", "--timeout-keep-alive", "300",
	}
	p, err = b.serve(ctx, command{dir: dir, args: args, env: []string{
		"HOST=" + host, "PORT=" + port, "APP_DOMAIN=http://" + address,
		"JWT_SECRET_KEY=" + secret, "AUTH_ENCRYPTION_SECRET=" + rand.Text() + rand.Text(),
		"BASIC_AUTH_PASSWORD=" + password, "PLATFORM_ADMIN_PASSWORD=" + password, "DEFAULT_USER_PASSWORD=" + password,
		"SSRF_ALLOW_LOCALHOST=true", // The MCP server is on localhost.
		// By default it allows 100 calls a minute, and looks for Redis to count them.
		"RATE_LIMITING_ENABLED=false", "RATE_LIMITING_REDIS_ENABLED=false", "CACHE_TYPE=memory", "REDIS_URL=",
		"MCPGATEWAY_CATALOG_ENABLED=false", // The catalogue checks the health of public servers.
		"USE_STATEFUL_SESSIONS=true",       // Without it, each call opens a session with the server.
		"LOG_LEVEL=ERROR", "DISABLE_ACCESS_LOG=true", "AUDIT_TRAIL_ENABLED=false", "TOKEN_USAGE_LOGGING_ENABLED=false",
		"OTEL_ENABLE_OBSERVABILITY=false", "DB_METRICS_RECORDING_ENABLED=false", "COMPRESSION_ENABLED=false",
	}}, address)
	if err != nil {
		return nil, "", err
	}
	// It listens as soon as one worker is ready. Without waiting for the others, that worker would take every
	// connection.
	if err := p.await(func() bool { return p.logged("Waiting for application startup") == workers }); err != nil {
		return nil, "", err
	}
	if err := registerWithContextForge(address, server); err != nil {
		p.stop()
		return nil, "", p.fault(fmt.Sprint("did not take the server: ", err))
	}
	return p, address, nil
}

func registerWithContextForge(address, server string) error {
	c, err := dial(address)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := signInToContextForge(c, 0); err != nil {
		return err
	}
	return c.expect("/gateways", fmt.Sprintf(`{"name":"shop","url":%q,"transport":"STREAMABLEHTTP"}`, server), `"reachable":true`)
}

// signInToContextForge signs in as the one user that a new database has.
func signInToContextForge(c *connection, _ int) error {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"iss": "mcpgateway", "aud": "mcpgateway-api", "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(), "jti": rand.Text(),
		"sub": "admin@example.com", "is_admin": true, "teams": nil,
	}).SignedString([]byte(secret))
	c.header("Authorization", "Bearer "+token)
	return err
}
