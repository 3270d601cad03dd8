package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Error says why there is no token.
type Error struct {
	Reason    string // a clause with no address in it, which a model may read
	Denied    bool   // the caller has no access, which says nothing about the upstream's health
	Transient bool
	cause     error // for the log
}

func (e *Error) Error() string {
	if e.cause == nil {
		return e.Reason
	}
	return fmt.Sprintf("%s: %v", e.Reason, e.cause)
}

func unreachable(cause error) *Error {
	return &Error{Reason: "the authorization server cannot be reached", Transient: true, cause: cause}
}

const requestTimeout = 10 * time.Second

// client follows no redirect, which would carry a secret to another address.
var client = &http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// fromGrant asks for the gateway's own token or, given a caller's token, for one in exchange (RFC 8693).
func (t *Tokens) fromGrant(ctx context.Context, subject string) (*oauth2.Token, error) {
	config := &clientcredentials.Config{Scopes: t.config.Scopes, EndpointParams: url.Values{}}
	var audience, resource string
	var failures [5]error
	config.TokenURL, failures[0] = settings.ExpandVariables(t.config.TokenURL)
	config.ClientID, failures[1] = settings.ExpandVariables(t.config.ClientID)
	config.ClientSecret, failures[2] = clientSecret(t.config)
	audience, failures[3] = settings.ExpandVariables(t.config.Audience)
	resource, failures[4] = settings.ExpandVariables(t.config.Resource)
	for _, err := range failures {
		if err != nil {
			return nil, &Error{Reason: err.Error()}
		}
	}
	for name, value := range map[string]string{"audience": audience, "resource": resource} {
		if value != "" {
			config.EndpointParams.Set(name, value)
		}
	}
	if subject != "" {
		const accessToken = "urn:ietf:params:oauth:token-type:access_token"
		config.EndpointParams.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		config.EndpointParams.Set("subject_token", subject)
		config.EndpointParams.Set("subject_token_type", accessToken)
		config.EndpointParams.Set("requested_token_type", accessToken)
	}
	token, failure := requestToken(ctx, config)
	if failure != nil {
		failure.Denied = subject != "" && !failure.Transient
		return nil, failure
	}
	return token, nil
}

func clientSecret(config *settings.OAuth) (string, error) {
	// A secret that was read from a file often ends in a newline.
	secret := strings.TrimSpace(os.Getenv(config.ClientSecretEnv))
	if secret == "" && config.ClientSecretEnv != "" {
		return "", settings.UnsetVariable(config.ClientSecretEnv)
	}
	return secret, nil
}

// requestToken is used for every grant type, because the library lets EndpointParams override grant_type.
func requestToken(ctx context.Context, config *clientcredentials.Config) (*oauth2.Token, *Error) {
	if err := settings.CheckTokenURL(config.TokenURL); err != nil {
		return nil, &Error{Reason: err.Error()}
	}
	if config.ClientSecret == "" {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, refused(refusal)
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, unreachable(failed.Err)
	} else if err != nil || token.Type() != "Bearer" || !printable.MatchString(token.AccessToken) {
		return nil, &Error{Reason: "the authorization server's answer holds no bearer token"}
	}
	return token, nil
}

var (
	printable = lazy.Regexp(`^[!-~]+$`)
	errorCode = lazy.Regexp(`^[a-z_]{1,40}$`)
)

// refused keeps only the status and the code. The server's description may quote what it was sent.
func refused(refusal *oauth2.RetrieveError) *Error {
	status := refusal.Response.StatusCode
	reason := fmt.Sprintf("the authorization server answered %d", status)
	if errorCode.MatchString(refusal.ErrorCode) {
		reason += " " + refusal.ErrorCode
	}
	return &Error{Reason: reason, Transient: status >= 500 || status == http.StatusTooManyRequests}
}
