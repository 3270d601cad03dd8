package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
)

func newImport(a *app) *cobra.Command {
	return group("import", "Bring in tool lists and recorded calls from elsewhere",
		"  dogwood import tools tools.json\n  dogwood import traces chats.json --out traces/chats.jsonl",
		newImportTools(a), newImportTraces(a))
}

// readImport opens a file and passes it to read, with the name to use in messages. The path "-" is standard input.
func (a *app) readImport(path string, read func(name string, r io.Reader) error) error {
	if path == "-" {
		return read("stdin", a.In)
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file in it", path)
	}
	return read(path, file)
}
