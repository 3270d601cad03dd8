package regress

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var (
	unsafeInName = lazy.Regexp(`^\.|\.$|[^\p{Lo}a-z0-9._-]`)
	deviceName   = lazy.Regexp(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// fileName turns a name into a safe file name. Different names stay different, even on a file system that ignores
// case.
func fileName(name string) string {
	safe := fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(strings.ToLower(name), "_"))
	if deviceName.MatchString(safe) {
		safe = "_" + safe
	}
	if safe == name {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", safe, sum[:4])
}

func damaged(name, message, fix string) error {
	return source.Diagnostics{source.Position{File: &source.File{Name: name}, Line: 1, Column: 1}.Error("file-invalid", message, fix)}
}

const upgrade = "upgrade dogwood"

// isNewer reports whether an error is that of a file from a later release.
func isNewer(err error) bool {
	problems, ok := errors.AsType[source.Diagnostics](err)
	return ok && problems[0].Fix == upgrade
}

// readStored reads a JSON file that dogwood wrote, in a version that it knows.
func readStored(ws *workspace.Workspace, name string, version int, into any, fix string) error {
	file, err := ws.Files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(source.Decode(file))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	var head struct {
		V int `json:"v"`
	}
	if err = json.Unmarshal(text, &head); head.V > version {
		return damaged(name, fmt.Sprintf("the file is in format version %d, and this dogwood reads up to %d", head.V, version), upgrade)
	} else if err == nil && head.V < 1 {
		return damaged(name, "the file has no format version", fix)
	} else if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return damaged(name, "the file is damaged: "+err.Error(), fix)
	}
	return nil
}

// writeStored replaces a JSON file atomically.
func writeStored(ws *workspace.Workspace, name string, value any) error {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	path := filepath.Join(ws.Dir, filepath.FromSlash(name))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err == nil {
		err = source.ReplaceFile(path, append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
