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
		// An unknown key id triggers a fetch, at a limited rate so that made-up ids cannot flood the provider.
		// RateLimitWaitMax also limits how long that fetch may take.
		RefreshUnknownKID: rate.NewLimiter(rate.Every(5*time.Second), 3),
		RateLimitWaitMax:  2 * time.Second,
		// The skipped checks concern fields that signatures do not depend on, such as thumbprints.
		// If one key failed them, the library would reject the whole set.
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

// Ready fails while there are no keys to check tokens with.
// It then fetches the keys again, because a gateway that is not ready receives no requests that would trigger a fetch.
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
