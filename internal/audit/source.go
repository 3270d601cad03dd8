package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Progress is told how many files a step has dealt with. A command may take
// several steps, each of which counts from zero. It may be nil.
type Progress func(done, total int)

// Source is a snapshot of a log. It holds each call exactly once, even if files are sealed or merged while it is open.
// In a local folder, merges wait until it is closed. It is not safe for concurrent use.
type Source struct {
	*inventory
	stores   []store
	progress Progress
	held     []func() // each releases a file or a folder
	journals map[*part]archive.File

	mu     sync.Mutex
	tables map[*part]*sealedFile
}

// OpenSource reads the log in some places, each a folder or an s3://bucket/prefix:
// usually one, or a gateway's folder and then its archive. A folder that does not
// exist is an empty log.
func OpenSource(ctx context.Context, places []string, progress Progress) (*Source, error) {
	s := &Source{progress: progress, journals: map[*part]archive.File{}, tables: map[*part]*sealedFile{}}
	if progress == nil {
		s.progress = func(int, int) {}
	}
	err := s.attach(ctx, places)
	if err == nil {
		err = s.snapshot(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) attach(ctx context.Context, places []string) error {
	for _, place := range places {
		found, err := openStore(place)
		if err != nil {
			return err
		}
		s.stores = append(s.stores, found)
		dir, local := found.(folder)
		if !local {
			continue
		}
		if info, err := os.Stat(place); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a file: name the audit log's folder", place)
		}
		unpin, err := dir.pin(ctx)
		if err != nil {
			return err
		}
		s.held = append(s.held, unpin)
	}
	return nil
}

// snapshot lists the files and opens the journals. An open journal stays readable after
// it is sealed and removed. Files can change during a listing, so a listing with gaps
// is repeated, and a file counts as missing only if two listings in a row lack it.
func (s *Source) snapshot(ctx context.Context) (err error) {
	hold := func(p *part) error {
		file, err := p.store.Open(ctx, p.key, p.size)
		if err == nil {
			s.journals[p], s.held = file, append(s.held, func() { file.Close() })
		}
		return err
	}
	var before []string
	for range 20 {
		if s.inventory, err = listStores(ctx, s.stores, hold); err != nil {
			return err
		}
		lacks := s.missing()
		for _, h := range s.chains {
			if !h.hasState {
				lacks = append(lacks, stateKey(h.id))
			}
		}
		if len(lacks) == 0 || slices.Equal(lacks, before) {
			return nil
		}
		before = lacks
	}
	return errors.New("the audit log changes faster than it can be listed")
}

// Close lets go of the files.
func (s *Source) Close() {
	for _, release := range slices.Backward(s.held) {
		release()
	}
	s.held = nil
}

// String names the places, for messages.
func (s *Source) String() string {
	var names []string
	for _, place := range s.stores {
		names = append(names, strings.TrimSuffix(place.Name(""), "/"))
	}
	return strings.Join(names, " and ")
}

// Exists reports whether a gateway has ever written to these places.
func (s *Source) Exists() bool { return len(s.chains)+len(s.strays) > 0 }

func (s *Source) missing() (gaps []string) {
	for _, h := range s.chains {
		gaps = append(gaps, h.gaps()...)
	}
	return gaps
}

// Warnings says why answers from this source may be incomplete.
func (s *Source) Warnings() []string {
	warnings := s.missing()
	for _, name := range s.damaged {
		warnings = append(warnings, name+" was damaged, so some of its records may be missing")
	}
	for _, h := range s.chains {
		if h.broken != nil {
			warnings = append(warnings, h.broken.Error())
		}
		if note := h.archivedNote(); note != "" && !slices.Contains(warnings, note) {
			warnings = append(warnings, note)
		}
	}
	return warnings
}

// HasAllSince reports whether the log is complete from a moment on, as far as can be known.
func (s *Source) HasAllSince(moment time.Time) bool {
	return len(s.Warnings()) == 0 && !slices.ContainsFunc(s.chains, func(h *history) bool { return h.expiry.Before.After(moment) })
}

var errStray = errors.New("the log has no file of this name: move it out of the folder")

// Window is a span of time, from Since up to but not including Until. A zero time leaves that end unbounded.
type Window struct{ Since, Until time.Time }

// Millis returns the window's ends in the unit of records' timestamps.
func (w Window) Millis() (since, until trace.Millis) {
	if w.Until.IsZero() {
		return trace.At(w.Since), math.MaxInt64
	}
	return trace.At(w.Since), trace.At(w.Until)
}

// mayHold reports whether a day's files can hold a row of the window, or the
// outcome of one.
func (w Window) mayHold(day string) bool {
	return (w.Since.IsZero() || day >= w.Since.UTC().Format(time.DateOnly)) &&
		(w.Until.IsZero() || day <= w.Until.Add(25*time.Hour).UTC().Format(time.DateOnly))
}

// partsOf returns the parts of a window's days.
func (s *Source) partsOf(w Window) (parts []*part, err error) {
	if len(s.strays) > 0 {
		return nil, &FileError{s.strays[0], errStray}
	}
	for _, h := range s.chains {
		for i, p := range h.parts {
			if i > 0 && p.first <= h.parts[i-1].last {
				return nil, p.fault(errOverlap)
			}
			if w.mayHold(p.day) {
				parts = append(parts, p)
			}
		}
	}
	return parts, nil
}

// within returns the same parts as partsOf, and opens the sealed ones.
func (s *Source) within(ctx context.Context, w Window) ([]*part, error) {
	parts, err := s.partsOf(w)
	if err != nil {
		return nil, err
	}
	unopened := slices.DeleteFunc(sealedOnly(parts), func(p *part) bool { return s.tables[p] != nil })
	return parts, s.eachPart(ctx, unopened, func(p *part) error {
		t, err := p.open(ctx)
		if err == nil {
			s.locked(func() { s.tables[p], s.held = t, append(s.held, func() { t.Close() }) })
		}
		return err
	})
}

var errOverlap = errors.New("it holds some of the same records as the file before it")

// eachPart works on several parts at a time, which hides an archive's latency.
func (s *Source) eachPart(ctx context.Context, parts []*part, work func(*part) error) error {
	tasks, running := errgroup.WithContext(ctx)
	tasks.SetLimit(8)
	done := 0
	for _, p := range parts {
		tasks.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			err := work(p)
			s.locked(func() {
				done++
				s.progress(done, len(parts))
			})
			return p.fault(err)
		})
	}
	return tasks.Wait()
}

// locked runs change under the mutex that guards the data shared by eachPart's goroutines.
func (s *Source) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// picker picks rows of a row group by their numbers.
type picker = func(table.Group) ([]int64, error)

// read gives every row of a journal, or those that pick picks in a sealed file.
func (s *Source) read(ctx context.Context, p *part, pick picker, each func(table.Row) error) error {
	if p.journal {
		return p.fault(journal.Read(s.journals[p], p.size, func(row table.Row, _ bool) error { return cmp.Or(ctx.Err(), each(row)) }))
	}
	for _, g := range s.tables[p].Groups {
		rows, err := pick(g)
		if err == nil {
			err = g.Read(ctx, rows, each)
		}
		if err != nil {
			return p.fault(err)
		}
	}
	return nil
}
