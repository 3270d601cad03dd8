package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// IdentityVariable names a file of age identities, or holds them.
const IdentityVariable = "DOGWOOD_IDENTITY"

// key is the identities that open evidence.
type key struct {
	identities []age.Identity
	from       string // where the key came from, for messages
}

// findKey reads the key in the file at path. If path is empty it uses IdentityVariable, and if that is unset, the user's own key.
// With create, it generates the user's own key if there is none.
func findKey(path string, create bool) (key, error) {
	variable := strings.TrimSpace(os.Getenv(IdentityVariable))
	if path == "" && strings.Contains(variable, "AGE-SECRET-KEY-") {
		return parseKey(strings.NewReader(variable), IdentityVariable)
	}
	if path = cmp.Or(path, variable); path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return key{}, err
		}
		path = filepath.Join(dir, "dogwood", "evidence-key")
		if _, err := os.Stat(path); err != nil && create {
			if err := makeKey(path); err != nil {
				return key{}, err
			}
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return key{}, err
	}
	defer file.Close()
	return parseKey(file, path)
}

func parseKey(text io.Reader, from string) (key, error) {
	data, err := io.ReadAll(io.LimitReader(source.Decode(text), 1<<20))
	if err != nil {
		return key{}, fmt.Errorf("read %s: %w", from, err)
	}
	// age refuses a key with a space beside it, which pasting often leaves.
	var lines []string
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\r' || r == '\n' }) {
		lines = append(lines, strings.TrimSpace(line))
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil { // age's error may quote the secret, so it is not passed on.
		return key{}, fmt.Errorf("%s is not an age key: it needs a line that starts with AGE-SECRET-KEY-, as age-keygen writes, and only comments beside it", from)
	}
	return key{identities, from}, nil
}

// makeKey generates a key.
// It writes a temporary file and hard-links it into place, so that processes that start together all end up with the same key.
func makeKey(path string) error {
	identity, err := age.GenerateX25519Identity()
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".evidence-key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "# public key: %s\n%s\n", identity.Recipient(), identity)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// recipientsFor parses public keys. If there are none, it returns the public keys of the user's own key.
func recipientsFor(public []string) (recipients []age.Recipient, err error) {
	if len(public) > 0 {
		return age.ParseRecipients(strings.NewReader(strings.Join(public, "\n")))
	}
	own, err := findKey("", true)
	if err != nil {
		return nil, fmt.Errorf("%w; set audit.evidence.recipients, which needs no key here", err)
	}
	for _, identity := range own.identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			recipients = append(recipients, identity.Recipient())
		case *age.HybridIdentity:
			recipients = append(recipients, identity.Recipient())
		}
	}
	return recipients, nil
}
