package output

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

var corpus = flag.String("corpus", "", "folders, separated by commas, in which TestCorpus lists what the default patterns alter")

// alteredFiles reads each text file under a folder as a tool's result. For those that
// the default patterns alter, it returns the first line that changes.
func alteredFiles(t *testing.T, folder string) (read int, altered map[string]string) {
	f, altered := New(Config{Redact: DefaultRedact}), map[string]string{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || !utf8.Valid(data) {
			return err
		}
		read++
		text := string(data)
		if masked := f.Text(text, Secrets{}); masked != text {
			at := sharedPrefix(text, masked)
			start := max(strings.LastIndexByte(text[:at], '\n')+1, at-50)
			altered[path] = text[start:at] + "»" + prefix(text[at:lineEnd(text, at)], 50)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return read, altered
}

func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("it measures the folders that -corpus names")
	}
	for folder := range strings.SplitSeq(*corpus, ",") {
		read, altered := alteredFiles(t, folder)
		for _, path := range jsonvalue.Keys(altered) {
			t.Logf("%s: %q", strings.TrimPrefix(path, folder), altered[path])
		}
		if t.Logf("%s: %d of %d files altered", folder, len(altered), read); read == 0 {
			t.Errorf("%s has no text files", folder)
		}
	}
}

// These packages speak of passwords, secrets and tokens throughout, and hold none.
func TestSourceCodePassesUnchanged(t *testing.T) {
	root, err := exec.Command(testenv.Program(t, "go"), "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"net/smtp", "crypto/hkdf", "crypto/pbkdf2", "crypto/internal/fips140/tls13", "go/token", "go/scanner", "database/sql", "cmd/test2json"} {
		if read, altered := alteredFiles(t, filepath.Join(strings.TrimSpace(string(root)), "src", folder)); read == 0 || len(altered) > 0 {
			t.Errorf("%s: of %d files, altered %q", folder, read, altered)
		}
	}
}
