package evidence

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"filippo.io/age"
)

const (
	// flushAfter is how long evidence waits for more to share its block, and so what a crash can cost.
	flushAfter = 250 * time.Millisecond
	batchBytes = 1 << 20
	// maxWaiting bounds the memory that a slow disk can take. Past it, calls have no evidence.
	maxWaiting = 32 << 20
)

// Options configures a Writer.
type Options struct {
	// Recipients are age public keys. Without any, the user's own key is used, and made if need be.
	Recipients []string
	MaxBytes   int64
	// Room returns an error while the disk should be left to the log.
	Room func() error
	// Trim is called whenever a file is full, to keep all within MaxBytes.
	Trim   func()
	Logger *slog.Logger
}

// Writer seals evidence in the background. No trouble of its own reaches a caller.
type Writer struct {
	options    Options
	files      *Appender
	recipients func() ([]age.Recipient, error)

	mu      sync.Mutex
	waiting []hourBatch
	bytes   int
	lost    int // calls since the last warning
	timer   *time.Timer

	flushing sync.Mutex
	warned   time.Time
}

type hourBatch struct {
	hour int64 // since 1970
	batch
}

// NewWriter returns a Writer. It reads no key and starts nothing until there is evidence.
func NewWriter(files *Appender, options Options) *Writer {
	return &Writer{options: options, files: files, recipients: sync.OnceValues(func() ([]age.Recipient, error) {
		return recipientsFor(options.Recipients)
	})}
}

// Add takes the evidence of a call that began at some time, and returns the digest
// for its record, or "" if there is no room for it.
func (w *Writer) Add(at time.Time, evidence []byte) string {
	entry := append(make([]byte, saltSize, saltSize+len(evidence)), evidence...)
	_, _ = rand.Read(entry[:saltSize]) // It never fails.
	d, hour := digestOf(entry), at.Unix()/3600
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bytes > maxWaiting {
		w.lost++
		return ""
	}
	i := slices.IndexFunc(w.waiting, func(b hourBatch) bool { return b.hour == hour && len(b.entries) < batchBytes })
	if i < 0 {
		i, w.waiting = len(w.waiting), append(w.waiting, hourBatch{hour: hour})
	}
	w.waiting[i].add(entry, d)
	if w.timer == nil {
		w.timer = time.AfterFunc(flushAfter, w.Flush)
	}
	if w.bytes += len(entry); w.bytes >= batchBytes && w.bytes-len(entry) < batchBytes {
		w.timer.Reset(0)
	}
	return base64.RawURLEncoding.EncodeToString(d[:])
}

// Flush writes what waits. It must be called before the chain's lock is given up.
func (w *Writer) Flush() {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	if w.timer != nil {
		w.timer.Stop()
	}
	waiting, lost := w.waiting, w.lost
	w.waiting, w.bytes, w.lost, w.timer = nil, 0, 0, nil
	w.mu.Unlock()

	cause := errors.New("results come faster than they can be written")
	for _, b := range waiting {
		if err := w.write(&b); err != nil {
			lost, cause = lost+len(b.prefixes)/8, err
		}
	}
	if lost > 0 && time.Since(w.warned) > time.Minute {
		w.warned = time.Now()
		w.options.Logger.Warn("evidence is not being kept; calls go on, and replay will lack their results", "calls", lost, "error", cause)
	}
}

func (w *Writer) write(b *hourBatch) error {
	recipients, err := w.recipients()
	if err := cmp.Or(err, w.options.Room()); err != nil {
		return err
	}
	block, err := b.seal(recipients)
	if err != nil {
		return err
	}
	finished, err := w.files.add(hourOf(time.Unix(b.hour*3600, 0)), block, min(fileBytes, w.options.MaxBytes/16))
	if finished {
		w.options.Trim()
	}
	return err
}
