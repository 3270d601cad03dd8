package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const (
	savedVersion = 1
	rereadEvery  = 10 * time.Second // so that a running gateway follows a new sign-in
)

// saved is the content of a sign-in's file.
type saved struct {
	Version      int              `json:"version"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"` // stored only if the server issued it during dynamic registration
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	AccessToken  string           `json:"access_token"`
	RefreshToken string           `json:"refresh_token,omitempty"`
	Expiry       time.Time        `json:"expiry,omitzero"`
}

func (s *saved) take(token *oauth2.Token) {
	s.AccessToken, s.RefreshToken, s.Expiry = token.AccessToken, cmp.Or(token.RefreshToken, s.RefreshToken), token.Expiry
}

// file returns the path of the saved sign-in. The file is named after the server's URL and not the
// upstream, so that a workspace that gives the same name to another server does not get the token.
func (t *Tokens) file() (string, error) {
	address, err := settings.ExpandVariables(t.address)
	if err != nil {
		return "", err
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "dogwood", "logins", fmt.Sprintf("%x.json", sha256.Sum256([]byte(address)))), err
}

func readSaved(file string) (*saved, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	s := new(saved)
	if json.Unmarshal(data, s) != nil || s.Version != savedVersion || s.AccessToken == "" {
		return nil, fmt.Errorf("%s is damaged, or from a newer dogwood", file)
	}
	return s, nil
}

// write replaces the file whole. CreateTemp gives it the mode 0600.
func (s *saved) write(file string) error {
	pending, err := os.CreateTemp(filepath.Dir(file), ".pending-")
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name())
	if err := cmp.Or(json.NewEncoder(pending).Encode(s), pending.Sync(), pending.Close()); err != nil {
		return err
	}
	return os.Rename(pending.Name(), file)
}

// lock stops two gateways from using the same refresh token, which could make the server revoke the sign-in.
func lock(ctx context.Context, file string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	held := flock.New(file + ".lock")
	_, err := held.TryLockContext(ctx, 20*time.Millisecond)
	return held, err
}

// fromLogin returns the saved token, after a refresh if it is about to expire or is the one that the upstream rejected.
func (t *Tokens) fromLogin(ctx context.Context, e *entry, rejected string) (*oauth2.Token, error) {
	signIn := func(why string, cause error) error {
		return &Error{Reason: fmt.Sprintf("%s; run dogwood login %s", why, t.upstream), cause: cause}
	}
	file, err := t.file()
	if err != nil {
		return nil, &Error{Reason: err.Error()}
	}
	held, err := lock(ctx, file)
	if err != nil {
		return nil, &Error{Reason: "the saved sign-in cannot be locked", Transient: true, cause: err}
	}
	defer held.Close()
	s, err := readSaved(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, signIn("nobody has signed in", nil)
	} else if err != nil {
		return nil, signIn("the saved sign-in cannot be read", err)
	}
	if token := (&oauth2.Token{AccessToken: s.AccessToken, Expiry: s.Expiry}); token.Valid() && s.AccessToken != rejected {
		e.fromFile = true
		return token, nil
	}
	if s.RefreshToken == "" {
		return nil, signIn("the sign-in has ended", nil)
	}
	secret, err := clientSecret(t.config)
	if err != nil {
		return nil, &Error{Reason: err.Error()}
	}
	// oauth2.Config's own refresh cannot name the resource, which MCP requires.
	token, failure := requestToken(ctx, &clientcredentials.Config{
		TokenURL: s.TokenURL, ClientID: s.ClientID, ClientSecret: cmp.Or(s.ClientSecret, secret), AuthStyle: s.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.RefreshToken}, "resource": {s.Resource}},
	})
	if failure != nil && failure.Transient {
		return nil, failure
	} else if failure != nil {
		return nil, signIn("the sign-in has ended: "+failure.Reason, nil)
	}
	s.take(token)
	if err := s.write(file); err != nil {
		return nil, &Error{Reason: "the renewed sign-in cannot be saved", cause: err}
	}
	return token, nil
}
