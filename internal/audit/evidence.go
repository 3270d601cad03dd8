package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// evidenceRoom is the free disk space below which no more evidence is written.
// The rest is reserved for the log, because calls are refused when the log cannot be written.
const evidenceRoom = 64 << 20

func (o Options) evidenceWriter(files *evidence.Appender, freeSpace func(dir string) (uint64, bool)) *evidence.Writer {
	return evidence.NewWriter(files, evidence.Options{
		Recipients: o.Evidence.Recipients, MaxBytes: o.Evidence.MaxBytes, Logger: o.Logger,
		Room: func() error {
			if free, known := freeSpace(o.Dir); known && free < evidenceRoom {
				return errors.New("the disk is nearly full")
			}
			return nil
		},
		Trim: func() { _, _ = o.expireEvidence(context.Background(), folder(o.Dir)) }, // Upkeep reports a failure.
	})
}

// sealEvidence queues a record's evidence to be encrypted and written, and returns its digest.
func (l *Log) sealEvidence(r *trace.Record) string {
	if r.Unsealed == nil || l.evidence == nil {
		return r.Evidence
	}
	return l.evidence.Add(r.Timestamp.Time(), r.Unsealed.Marshal())
}

// expireEvidence removes old evidence, even if evidence has since been turned off.
// Evidence is never kept longer than the records that refer to it.
func (o Options) expireEvidence(ctx context.Context, s store) (removed int, err error) {
	if o.Evidence.Keep == 0 {
		return 0, nil
	}
	return evidence.Expire(ctx, s, min(o.Evidence.Keep, cmp.Or(o.Retention, o.Evidence.Keep)), o.Evidence.MaxBytes)
}

// uploadEvidence moves the folder's finished evidence to the archive.
func (c *chain) uploadEvidence(ctx context.Context, bucket store) error {
	if err := c.evidence.Finish(); err != nil {
		return err
	}
	files, err := evidence.List(ctx, c.dir)
	for _, f := range files {
		if f.Finished && err == nil {
			// Another gateway in the folder may be doing the same.
			if err = ignoreNotExist(bucket.Put(ctx, f.Key, c.dir.Name(f.Key))); err == nil {
				err = c.dir.Remove(ctx, f.Key)
			}
		}
	}
	return err
}

// Evidence opens the evidence of a Source's records. It is safe for concurrent use.
type Evidence struct {
	reader *evidence.Reader

	mu      sync.Mutex
	lacking map[string]int // the number of calls whose evidence could not be opened, by cause
}

// Evidence returns a reader that decrypts with the key in identityFile, or with the user's own key if that is empty.
func (s *Source) Evidence(ctx context.Context, identityFile string) (*Evidence, error) {
	var stores []evidence.Store
	for _, place := range s.stores {
		stores = append(stores, place)
	}
	reader, err := evidence.NewReader(ctx, stores, identityFile)
	return &Evidence{reader: reader, lacking: map[string]int{}}, err
}

// Open decrypts a record's evidence, if it has any, and attaches it to the record. The error says why that was not possible.
func (e *Evidence) Open(ctx context.Context, r *trace.Record) error {
	if r.Evidence == "" {
		return nil
	}
	began := r.Timestamp.Time()
	data, err := e.reader.Find(ctx, began, began.Add(time.Duration(r.ExecutionDurationMS)*time.Millisecond), r.Evidence)
	var found *trace.Evidence
	if err == nil {
		found, err = trace.UnmarshalEvidence(data)
	}
	if err == nil {
		r.Unseal(found)
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lacking[err.Error()]++
	return err
}

// OpenAll is Open for a stream. A record whose evidence cannot be opened comes without it.
func (e *Evidence) OpenAll(ctx context.Context, records Records) Records {
	return func(yield func(*trace.Record, error) bool) {
		for r, err := range records {
			if err == nil {
				_ = e.Open(ctx, r) // Warnings reports the failure.
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// Reset forgets the warnings so far, before the same records are read again.
func (e *Evidence) Reset() { clear(e.lacking) }

// Warnings says how many calls' evidence Open could not open, for each cause.
func (e *Evidence) Warnings() (warnings []string) {
	for _, cause := range slices.Sorted(maps.Keys(e.lacking)) {
		warnings = append(warnings, fmt.Sprintf("the evidence of %s was not used, because %s", wording.Count(e.lacking[cause], "call"), cause))
	}
	return warnings
}
