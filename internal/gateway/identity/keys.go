package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"golang.org/x/time/rate"
)

// keySet fetches a provider's keys, and keeps them fresh until ctx is done.
func keySet(ctx context.Context, url string, log *slog.Logger) (keyfunc.Keyfunc, error) {
	fetched, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{url}, keyfunc.Override{
		HTTPTimeout:     5 * time.Second,
		RefreshInterval: 5 * time.Minute,
		// A new key is fetched when it is first seen, but made-up key ids cannot
		// flood the provider. The wait also bounds that fetch.
		RefreshUnknownKID: rate.NewLimiter(rate.Every(5*time.Second), 3),
		RateLimitWaitMax:  2 * time.Second,
		// These checks are of fields that no signature rests on, such as thumbprints,
		// and one key that failed them would take the whole set with it.
		ValidationSkipAll: true,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) { log.Error("cannot fetch auth.jwt.jwks_url", "error", err) }
		},
	})
	if err != nil {
		return nil, fmt.Errorf("auth.jwt.jwks_url: %w", err)
	}
	return keyfunc.New(keyfunc.Options{Ctx: ctx, Storage: fetched.Storage(), UseWhitelist: []jwkset.USE{jwkset.UseSig, ""}})
}

var errNoKeys = errors.New("the gateway has no keys to check a token with")

func (t *Tokens) hasKeys() bool {
	if t.keys == nil {
		return true
	}
	set, err := t.keys.VerificationKeySet(context.Background())
	return err == nil && len(set.Keys) > 0
}

// Ready fails while no token can be checked. It then asks for the keys again,
// since a gateway that is not ready gets no token that would make it ask.
func (t *Tokens) Ready(ctx context.Context) error {
	if t.hasKeys() {
		return nil
	}
	_, _ = t.keys.Storage().KeyRead(ctx, "") // An unknown id starts a fetch.
	if !t.hasKeys() {
		return errNoKeys
	}
	return nil
}
