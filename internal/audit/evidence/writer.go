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
	// flushAfter is how long evidence waits in memory to share a block with later evidence. A crash loses at most this much.
	flushAfter = 250 * time.Millisecond
	batchBytes = 1 << 20
	// maxWaiting limits the bytes that wait in memory for a slow disk. Above it, the evidence of new calls is dropped.
	maxWaiting = 32 << 20
)

// Options configures a Writer.
type Options struct {
	// Recipients are age public keys. Without any, the user's own key is used, and made if need be.
	Recipients []string
	MaxBytes   int64
	// Room returns an error while the disk is so full that the remaining space is reserved for the log.
	Room func() error
	// Trim is called whenever a file is finished, to keep the total size within MaxBytes.
	Trim   func()
	Logger *slog.Logger
}

// Writer encrypts and writes evidence in the background. Its failures are logged, and never fail a call.
type Writer struct {
	options    Options
	files      *Appender
	recipients func() ([]age.Recipient, error)

	mu      sync.Mutex
	waiting []hourBatch
	bytes   int
	lost    int // calls whose evidence was dropped since the last flush
	timer   *time.Timer

	flushing sync.Mutex
	warned   time.Time
}

type hourBatch struct {
	hour int64 // hours since 1970
	batch
}

// NewWriter returns a Writer. It reads no key and starts nothing until there is evidence.
func NewWriter(files *Appender, options Options) *Writer {
	return &Writer{options: options, files: files, recipients: sync.OnceValues(func() ([]age.Recipient, error) {
		return recipientsFor(options.Recipients)
	})}
}

// Add queues the evidence of a call that began at the given time.
// It returns the digest to put in the call's record, or "" if the queue is full.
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

// Flush writes the queued evidence. It must be called before the chain's lock is released.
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
