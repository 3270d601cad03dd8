package state

import (
	"context"
	"errors"
	"os"
)

// briefLogBytes is how long the write-ahead log may grow. Each brief process reads it through.
const briefLogBytes = 1 << 20

// briefFile is the state file for a process that is about to exit. It keeps the marks
// up to date for any gateway, but does not read them, so opening it reads no rows.
// It is not safe for concurrent use.
type briefFile struct{ *file }

func openBriefFile(path string, fsync bool) (briefFile, error) {
	_, noLog := os.Stat(path + "-wal")
	f, err := connect(path, fsync)
	if err != nil {
		return briefFile{}, err
	}
	f.prepare = f.writer.prepared // A second connection would read the schema again.
	if f.marks.disable(); noLog != nil {
		f.syncNames()
	}
	return briefFile{f}, nil
}

// Close leaves the file open, for the process's exit to close, while the write-ahead log is short.
// The last connection that SQLite closes merges that log and deletes it, which takes several
// flushes. Leaving it loses nothing: the next process takes it up, as it would after a crash.
func (b briefFile) Close() error {
	if info, err := b.log.Stat(); err == nil && info.Size() < briefLogBytes {
		return nil
	}
	return errors.Join(b.writer.sweep(context.Background()), b.file.Close())
}
