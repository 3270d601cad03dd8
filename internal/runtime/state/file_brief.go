package state

import (
	"context"
	"errors"
	"os"
)

// briefLogBytes is how large the write-ahead log may grow. Each short-lived process reads all of it when it opens the file.
const briefLogBytes = 1 << 20

// briefFile is the state file as a short-lived process, such as a hook, uses it. It keeps the marks up to date for any gateway.
// It does not read them, so it need not scan the rows when it opens.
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

// Close leaves the file open while the write-ahead log is short, and lets the process's exit close it.
// When SQLite closes the last connection, it checkpoints and deletes that log, which takes several flushes.
// Skipping that loses nothing, because the next process recovers the log as it would after a crash.
func (b briefFile) Close() error {
	if info, err := b.log.Stat(); err == nil && info.Size() < briefLogBytes {
		return nil
	}
	return errors.Join(b.writer.sweep(context.Background()), b.file.Close())
}
