package evidence

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"filippo.io/age"
)

// folder is a Store on disk.
type folder string

func (f folder) Name(key string) string { return filepath.Join(string(f), key) }

func (f folder) Read(_ context.Context, key string) ([]byte, error) { return os.ReadFile(f.Name(key)) }

func (f folder) Remove(_ context.Context, key string) error { return os.Remove(f.Name(key)) }

func (f folder) List(_ context.Context, prefix string) (map[string]int64, error) {
	sizes := map[string]int64{}
	entries, _ := os.ReadDir(f.Name(prefix))
	for _, entry := range entries {
		sizes[prefix+entry.Name()] = must(entry.Info()).Size()
	}
	return sizes, nil
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

// newHome gives the test a configuration folder of its own, and returns the key's path in it.
func newHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv(IdentityVariable, "")
	return filepath.Join(must(os.UserConfigDir()), "dogwood", "evidence-key")
}

func newWriter(t *testing.T, dir folder, recipients ...string) *Writer {
	return NewWriter(&Appender{Dir: string(dir), Chain: "c1"}, Options{
		Recipients: recipients, MaxBytes: 1 << 30, Room: func() error { return nil }, Trim: func() {},
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
}

// keep is the life of one short process.
func keep(t *testing.T, dir folder, text string, recipients ...string) string {
	w := newWriter(t, dir, recipients...)
	defer w.Flush()
	return w.Add(noon, []byte(text))
}

// find returns the evidence, or the text of the error.
func find(t *testing.T, dir folder, identityFile, digest string) string {
	r, err := NewReader(t.Context(), []Store{dir}, identityFile)
	var found []byte
	if err == nil {
		found, err = r.Find(t.Context(), noon, noon, digest)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(found)
}

func onlyFile(t *testing.T, dir folder) string {
	files := must(List(t.Context(), dir))
	if len(files) != 1 {
		t.Fatalf("the files are %v", files)
	}
	return dir.Name(files[0].Key)
}

func TestEvidenceComesBackByItsDigest(t *testing.T) {
	newHome(t)
	dir := folder(t.TempDir())
	w := newWriter(t, dir)
	w.options.MaxBytes = 1 << 20
	at := func(n int) time.Time { return noon.Add(time.Duration(n%3) * 40 * time.Minute) }
	texts, digests := make([]string, 3000), make([]string, 3000)
	for n := range texts {
		texts[n] = strings.Repeat(rand.Text(), n%100)
		digests[n] = w.Add(at(n), []byte(texts[n]))
	}
	w.Flush()
	r := must(NewReader(t.Context(), []Store{dir}, ""))
	var readers sync.WaitGroup
	for first := range 3 {
		readers.Go(func() {
			for n := first; n < len(texts); n += 3 {
				if found, err := r.Find(t.Context(), at(n), at(n), digests[n]); string(found) != texts[n] || err != nil {
					t.Errorf("call %d: got %.40q, %v", n, found, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestTheFilesAndDigestsGiveNothingAway(t *testing.T) {
	key := newHome(t)
	yes, no := folder(t.TempDir()), folder(t.TempDir())
	first := keep(t, yes, `{"diagnosis":"positive, see the specialist"}`)
	keep(t, no, `{"diagnosis":"none"}`)
	a, b := must(os.ReadFile(onlyFile(t, yes))), must(os.ReadFile(onlyFile(t, no)))
	if bytes.Contains(a, []byte("diagnosis")) || len(a) != len(b) {
		t.Errorf("a file shows its text, or the sizes %d and %d tell two results apart", len(a), len(b))
	}
	if first == keep(t, yes, `{"diagnosis":"positive, see the specialist"}`) {
		t.Error("equal results have equal digests, so a result can be guessed")
	}
	if mode := must(os.Stat(key)).Mode().Perm(); mode&0o077 != 0 {
		t.Errorf("the key's mode is %v", mode)
	}
}

func TestProcessesThatStartTogetherMakeOneKey(t *testing.T) {
	newHome(t)
	var made [8]string
	var group sync.WaitGroup
	for i := range made {
		group.Go(func() { made[i] = fmt.Sprint(must(recipientsFor(nil))) })
	}
	group.Wait()
	if len(slices.Compact(made[:])) != 1 {
		t.Errorf("the keys are %v", made)
	}
}

func TestWithRecipientsAWriterNeedsNoKeyAndAReaderIsToldOfItsOwn(t *testing.T) {
	own, dir := newHome(t), folder(t.TempDir())
	right, wrong := must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity())
	digest := keep(t, dir, "result", right.Recipient().String())
	if _, err := os.Stat(own); err == nil {
		t.Error("a key was made")
	}
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "key.txt")
		check(os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	for _, c := range []struct{ file, variable, want string }{
		{"", "", "there is no key to open it"},
		{file(wrong.String()), right.String(), "key.txt does not open it"},
		{file("\uFEFF# mine\r\n " + right.String() + " \r\n"), "", "result"},
		{"", file(wrong.String() + "\n" + right.String()), "result"},
		{"", right.String(), "result"},
		{file(right.String()[:60]), "", "is not an age key"},
		{file(right.Recipient().String()), "", "is not an age key"},
		{own, "", "the key for evidence: open"},
	} {
		t.Setenv(IdentityVariable, c.variable)
		if got := find(t, dir, c.file, digest); !strings.Contains(got, c.want) || strings.Contains(got, right.String()[20:40]) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDamageCostsOnlyItsBlockAndIsNamed(t *testing.T) {
	newHome(t)
	dir := folder(t.TempDir())
	digests := []string{keep(t, dir, "0"), keep(t, dir, "1"), keep(t, dir, "2")}
	path := onlyFile(t, dir)
	sound := must(os.ReadFile(path))
	size := len(sound) / 3
	for at := size; at < 2*size; at += 23 {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 4
		// The second is what a killed writer leaves, and the next appends to.
		for _, data := range [][]byte{flipped, slices.Concat(sound[:at+1], sound[2*size:])} {
			check(os.WriteFile(path, data, 0o600))
			lost := find(t, dir, "", digests[1])
			if find(t, dir, "", digests[0])+find(t, dir, "", digests[2]) != "02" || !strings.Contains(lost, path+" is ") {
				t.Fatalf("with damage at byte %d: %s", at, lost)
			}
		}
	}
}

// Anyone who has the public key can seal a block.
func TestEvidenceThatDoesNotMatchItsDigestIsRefused(t *testing.T) {
	newHome(t)
	dir := folder(t.TempDir())
	text := keep(t, dir, "paid")
	var other batch
	other.add([]byte(strings.Repeat("s", saltSize)+"free"), digest(must(base64.RawURLEncoding.DecodeString(text))))
	check(os.WriteFile(onlyFile(t, dir), must(other.seal(must(recipientsFor(nil)))), 0o600))
	if got := find(t, dir, "", text); !strings.Contains(got, "does not match the record's digest") {
		t.Error(got)
	}
}

func TestAReaderWaitsForWhatARunningGatewayStillHolds(t *testing.T) {
	newHome(t)
	dir, now := folder(t.TempDir()), time.Now()
	must(recipientsFor(nil))
	w := newWriter(t, dir)
	defer w.Flush()
	digest := w.Add(now, []byte("result"))
	if found, err := must(NewReader(t.Context(), []Store{dir}, "")).Find(t.Context(), now, now, digest); string(found) != "result" {
		t.Errorf("got %q, %v", found, err)
	}
}

func TestEvidenceExpiresByAgeAndThenBySize(t *testing.T) {
	newHome(t)
	dir, now := folder(t.TempDir()), time.Now()
	w := newWriter(t, dir)
	var digests []string
	for _, hours := range []time.Duration{50, 20, 10, 0} {
		digests = append(digests, w.Add(now.Add(-hours*time.Hour), []byte("result")))
	}
	w.Flush()
	size := must(List(t.Context(), dir))[0].Size
	byAge, bySize := must(Expire(t.Context(), dir, 24*time.Hour, 1<<20)), must(Expire(t.Context(), dir, 24*time.Hour, 2*size))
	r := must(NewReader(t.Context(), []Store{dir}, ""))
	_, gone := r.Find(t.Context(), now.Add(-20*time.Hour), noon, digests[1])
	_, kept := r.Find(t.Context(), now.Add(-10*time.Hour), noon, digests[2])
	if byAge != 1 || bySize != 1 || !errors.Is(gone, ErrGone) || kept != nil {
		t.Errorf("removed %d by age and %d by size; then %v and %v", byAge, bySize, gone, kept)
	}
}

// testdata/frozen/v1 has one call's evidence, under a key that was made for it alone.
func TestFrozenEvidenceOpens(t *testing.T) {
	newHome(t)
	if got := find(t, "testdata/frozen/v1", "testdata/frozen/v1/test-key.txt", "_aG-1h0TKVew_EdlmPcHgA"); got != `{"result":{"status":"paid"}}` {
		t.Error(got)
	}
}

func FuzzFile(f *testing.F) {
	identity := must(age.GenerateX25519Identity())
	var one batch
	one.add(make([]byte, 40), digest{})
	f.Add(must(one.seal([]age.Recipient{identity.Recipient()})))
	f.Fuzz(func(t *testing.T, data []byte) {
		blocks, fault := blocksIn(data)
		if fault == nil && len(data) > 0 && blocks[len(blocks)-1].end() != len(data) {
			t.Error("bytes were passed over without a word")
		}
	})
}
