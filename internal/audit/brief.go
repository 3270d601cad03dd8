package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const (
	// briefLock makes short-lived writers take turns, so that they can all share one chain.
	briefLock = "brief.lock"
	// briefJournalBytes is the size at which their journal is sealed.
	// It is small because each writer reads the whole journal before it appends.
	briefJournalBytes = 1 << 20
	briefUpkeepTime   = 10 * time.Second
)

// Brief is the log for a short-lived process, such as a hook, that writes a few records and exits.
// Such processes append to a shared journal. The one that finds the journal full, or from another day, seals it.
// A Brief holds no lock between records. It is not safe for concurrent use.
type Brief struct {
	options Options
	dir     folder
	sealed  bool // true once this process has found a journal that had to be sealed
}

// OpenBrief returns a Brief. It touches nothing until there is a record.
func OpenBrief(options Options) *Brief {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	return &Brief{options: options, dir: folder(options.Dir)}
}

// Ready always returns nil. Every call is logged before it runs, so a broken log is detected by that write.
func (*Brief) Ready() error { return nil }

// Hold is never called, since Ready never fails.
func (*Brief) Hold(*trace.Record) {}

// Intent records that a tool is about to run, and returns once the record is on disk.
func (b *Brief) Intent(_ context.Context, r *trace.Record) error {
	return b.write(table.Entry{Record: *r, Intent: true}, true)
}

// Started is like Intent, but does not wait for the disk. A later Intent flushes this record too.
func (b *Brief) Started(r *trace.Record) error {
	return b.write(table.Entry{Record: *r, Intent: true}, false)
}

// Record returns once the operating system has the record.
func (b *Brief) Record(_ context.Context, r *trace.Record) error {
	return b.write(table.Entry{Record: *r}, false)
}

func (b *Brief) write(entry table.Entry, flush bool) error {
	s, err := b.append(entry)
	if err == nil {
		if flush { // The locks have been released by now, so other processes do not wait for this flush.
			err = s.File.Sync()
		}
		err = errors.Join(err, s.File.Close())
	}
	if err != nil {
		return fmt.Errorf("write the audit log in %s: %w", b.dir, err)
	}
	return nil
}

func (b *Brief) append(entry table.Entry) (*journal.Writer, error) {
	if err := os.MkdirAll(string(b.dir), dirMode); err != nil {
		return nil, err
	}
	turn := flock.New(b.dir.Name(briefLock), flock.SetPermissions(fileMode))
	if err := turn.Lock(); err != nil {
		return nil, err
	}
	defer turn.Close()
	c, w, err := b.takeJournal(entry.Timestamp)
	if err != nil {
		return nil, err
	}
	defer c.release()
	if entry.Unsealed != nil && b.options.Evidence.On {
		sealer := b.options.evidenceWriter(&c.evidence, freeSpace)
		entry.Evidence = sealer.Add(entry.Timestamp.Time(), entry.Unsealed.Marshal())
		sealer.Flush()
	}
	if err := w.Append(table.Encode(make([]byte, journal.FrameHeader, 4096), &entry)); err != nil {
		return nil, errors.Join(err, w.File.Close())
	}
	return w, nil
}

// takeJournal locks a chain that no gateway holds, and opens a journal of that chain that can take a record with the given time.
func (b *Brief) takeJournal(at trace.Millis) (*chain, *journal.Writer, error) {
	ctx := context.Background()
	journals, err := b.dir.List(ctx, journalDir+"/")
	if err != nil {
		return nil, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(journals)) {
		m := journalName.FindStringSubmatch(key)
		if m == nil {
			continue
		}
		release, err := b.dir.tryLock(lockKey(m[1]))
		if err != nil {
			continue
		}
		if w := b.resume(m[1], number(m[2]), m[3], at); w != nil {
			return &chain{release: release, evidence: evidence.Appender{Dir: string(b.dir), Chain: m[1]}}, w, nil
		}
		release()
		b.sealed = true
	}
	c, err := claimChain(ctx, b.dir, b.options)
	if err != nil {
		return nil, nil, err
	}
	w, err := b.start(journalKey(c.id, c.current().Sealed.Segment+1, at.Time().Format(time.DateOnly)))
	if err != nil {
		c.release()
	}
	return c, w, err
}

// resume opens an existing journal for appending.
// It returns nil unless the journal is undamaged, has room, is from the record's day, and is the next one to be sealed.
func (b *Brief) resume(chain string, number int64, day string, at trace.Millis) *journal.Writer {
	var s state
	midnight, err := time.Parse(time.DateOnly, day)
	if err != nil || !(&segment{midnight: trace.At(midnight)}).coversTime(at) ||
		readJSON(context.Background(), b.dir, stateKey(chain), &s) != nil || number != s.Sealed.Segment+1 {
		return nil
	}
	// A process may have died between sealing the journal and noting that it had.
	sealed := sealedKey(&table.Footer{Chain: chain, Day: day, Before: s.Sealed, After: table.Link{Segment: number}})
	if _, err := os.Stat(b.dir.Name(sealed)); err == nil {
		return nil
	}
	file, err := os.OpenFile(b.dir.Name(journalKey(chain, number, day)), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil
	}
	if info, err := file.Stat(); err == nil && info.Size() < briefJournalBytes {
		if w := journal.Resume(file, info.Size()); w != nil {
			return w
		}
	}
	file.Close()
	return nil
}

// start creates a journal and flushes its directory entry at once, so that later writers need to flush only the file.
func (b *Brief) start(key string) (*journal.Writer, error) {
	file, err := createFile(b.dir.Name(key))
	if err != nil {
		return nil, err
	}
	w, err := journal.Start(file)
	if err = cmp.Or(err, b.dir.syncName(key)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

// Close runs one round of upkeep, as a gateway would, if this process sealed a journal.
// A failure is only logged, because the records are safe and the next round tries again.
func (b *Brief) Close() error {
	if !b.sealed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), briefUpkeepTime)
	defer cancel()
	if err := b.tidy(ctx); err != nil && !errors.Is(err, archive.ErrBusy) {
		b.options.Logger.Warn("the audit log could not be tidied", "error", err)
	}
	return nil
}

func (b *Brief) tidy(ctx context.Context) error {
	if err := (upkeep{store: b.dir, Options: b.options, done: &Tidied{}}).run(ctx); err != nil || b.options.Archive == "" {
		return err
	}
	bucket, err := archive.Open(b.options.Archive)
	if err != nil {
		return err
	}
	if _, err := recoverIdleChains(ctx, b.dir, bucket, b.options.Archive, b.options.Logger); err != nil {
		return err
	}
	return upkeep{store: bucket, Options: b.options, done: &Tidied{}}.run(ctx)
}
