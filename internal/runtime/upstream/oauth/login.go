package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// loginTimeout is how long a person has to sign in.
const loginTimeout = 10 * time.Minute

// Login signs in to an MCP server as the MCP specification describes, and returns the file that holds the tokens. show is
// called with the address to open in a browser. The browser is redirected back to port, or to any free port if that is 0.
func Login(ctx context.Context, upstream settings.Upstream, port int, show func(address string)) (file string, err error) {
	server := upstream.MCP
	if server == nil || server.OAuth == nil || server.OAuth.Grant != settings.Login {
		return "", fmt.Errorf("upstream %s has no sign-in; if it is an MCP server with a url, give it oauth: {grant: login}", upstream.Name)
	}
	if file, err = New(upstream.Name, server.URL, server.OAuth).file(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return "", err
	}
	defer listener.Close()

	s := &saved{Version: savedVersion}
	config, err := registration(server.OAuth, "http://"+listener.Addr().String()+"/callback")
	if err != nil {
		return "", err
	}
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(args.URL)
		if err != nil {
			return nil, err
		}
		query := address.Query()
		if s.Resource = query.Get("resource"); slices.Contains(strings.Fields(query.Get("scope")), "offline_access") {
			query.Set("prompt", "consent") // Without it, OpenID Connect gives no refresh token.
		}
		address.RawQuery = query.Encode()
		show(address.String())
		return awaitBrowser(ctx, listener, query.Get("state"))
	}
	config.NewTokenSource = func(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		s.TokenURL, s.ClientID, s.AuthStyle = used.Endpoint.TokenURL, used.ClientID, used.Endpoint.AuthStyle
		if s.take(token); server.OAuth.ClientID == "" {
			s.ClientSecret = used.ClientSecret
		}
		return oauth2.StaticTokenSource(token), nil
	}
	if err := authorize(ctx, server.URL, config); err != nil {
		return "", fmt.Errorf("sign in to %s: %w", upstream.Name, err)
	}
	held, err := lock(ctx, file)
	if err != nil {
		return "", err
	}
	defer held.Close()
	return file, s.write(file)
}

// registration uses the client in the settings, or else has the server register one.
func registration(o *settings.OAuth, redirect string) (*auth.AuthorizationCodeHandlerConfig, error) {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: &http.Client{Timeout: requestTimeout}}
	if len(o.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return slices.Clone(o.Scopes) }
	}
	if o.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Dogwood", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config, nil
	}
	id, err := settings.ExpandVariables(o.ClientID)
	if err != nil {
		return nil, err
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
	secret, err := clientSecret(o)
	if secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
	}
	return config, err
}

// authorize sends a request without a token, because the server's refusal says where to sign in.
func authorize(ctx context.Context, address string, config *auth.AuthorizationCodeHandlerConfig) error {
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	address, _ = settings.ExpandVariables(address) // This cannot fail, because the file's name was made from the same address.
	if _, err := settings.ParseServerURL(address, "http", "https"); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the server cannot be reached: %w", errors.Unwrap(err)) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	err = handler.Authorize(ctx, request, response)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refused(refusal)
	} else if source, _ := handler.TokenSource(ctx); err == nil && source == nil {
		return fmt.Errorf("the server answered %d and offered no sign-in", response.StatusCode)
	}
	return err
}

// awaitBrowser waits for the browser's redirect. It ignores a request without this sign-in's state, because any web page could send one.
func awaitBrowser(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "You can close this page. The terminal says whether you are signed in.\n")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // It ends with Shutdown.
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // A browser may hold a spare connection open.
	}()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("the browser did not come back: %w", ctx.Err())
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the authorization server answered %.40q", answer.Get("error"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}
