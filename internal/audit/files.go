package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Files lists Parquet files for a query engine to read. Each call appears exactly once among the rows in which IntentColumn is NULL.
type Files struct {
	Paths []string
	// Mixed is true if some files lack the newest columns.
	Mixed bool
}

// Files returns local Parquet files that hold at least the rows of a window.
// Rows from journals, calls that have no outcome, and files from an archive are written to the scratch folder.
func (s *Source) Files(ctx context.Context, w Window, scratch string) (*Files, error) {
	parts, err := s.within(ctx, w)
	if err != nil {
		return nil, err
	}
	files := &Files{Paths: []string{filepath.Join(scratch, "unsealed.parquet")}}
	if err := s.writeUnsealed(ctx, parts, files.Paths[0]); err != nil {
		return nil, err
	}
	copies := map[*part]string{}
	var remote []*part
	since, until := w.Millis()
	for _, p := range sealedOnly(parts) {
		t := s.tables[p]
		if oldest, newest := t.Span(); newest < since || oldest >= until {
			continue
		}
		path := p.name()
		if _, local := p.store.(folder); !local {
			path = filepath.Join(scratch, filepath.Base(p.key))
			copies[p], remote = path, append(remote, p)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		files.Paths = append(files.Paths, path)
		files.Mixed = files.Mixed || t.Older
	}
	return files, s.eachPart(ctx, remote, func(p *part) error {
		file, err := os.OpenFile(copies[p], os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
		if err != nil {
			return err
		}
		return errors.Join(p.store.(*archive.Bucket).Download(ctx, p.key, file), file.Close())
	})
}

func (s *Source) writeUnsealed(ctx context.Context, parts []*part, path string) error {
	open, err := s.intentsWithoutOutcome(ctx, parts, parts, func(*trace.Record) bool { return true })
	if err != nil {
		return err
	}
	return table.Write(path, func(add func(table.Row) error) (*table.Footer, error) {
		for _, p := range parts {
			if !p.journal {
				continue
			}
			err := journal.Read(s.journals[p], p.size, func(row table.Row, intent bool) error {
				if intent {
					return nil
				}
				return add(row)
			})
			if err != nil {
				return nil, p.fault(err)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(open)) {
			if err := add(table.Encode(nil, &table.Entry{Record: *open[id]})); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
}

// Diagnose names a damaged file of the window, for when a query engine could
// not read one and did not say which. It returns nil if all are sound.
func (s *Source) Diagnose(ctx context.Context, w Window) error {
	parts, err := s.within(ctx, w)
	if err != nil {
		return err
	}
	return s.eachPart(ctx, sealedOnly(parts), func(p *part) error {
		return s.tables[p].Check(ctx, func(table.Row, table.Link) error { return nil })
	})
}

// Archived returns the address of the source's archive, and the keys of the files in it that cover a window's days.
// No row is in two of those files. Archived opens none of them.
func (s *Source) Archived(w Window) (address archive.Address, keys []string, err error) {
	bucket, ok := s.stores[0].(*archive.Bucket)
	if !ok || len(s.stores) > 1 {
		return address, nil, fmt.Errorf("%s is not an archive", s)
	}
	parts, err := s.partsOf(w)
	for _, p := range sealedOnly(parts) {
		keys = append(keys, p.key)
	}
	return bucket.Address, keys, err
}
