package audit

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

const (
	smallFile   = 16 << 20
	mergedBytes = 128 << 20
	// mergeAt is how many small files of the current day are worth a merge.
	mergeAt = 16
)

// mergeGroups picks the groups of files to merge. Each group is small, consecutive files of one day.
func (u upkeep) mergeGroups(tables []*part) (groups [][]*part) {
	today := time.Now().UTC().Format(time.DateOnly)
	for len(tables) > 0 {
		n, size := 1, tables[0].size
		for tables[0].size < smallFile && n < len(tables) && size < mergedBytes {
			next := tables[n]
			if next.size >= smallFile || next.day != tables[0].day || next.first != tables[n-1].last+1 {
				break
			}
			n, size = n+1, size+next.size
		}
		if n >= mergeAt || n > 1 && (u.eager || n < len(tables) || tables[0].day < today) {
			groups = append(groups, tables[:n])
		}
		tables = tables[n:]
	}
	return groups
}

// merge replaces consecutive files by one file with the same rows in the same order.
// It verifies the files as it reads them, so a merge never hides tampering.
func merge(ctx context.Context, s store, chain string, run []*part) error {
	dir, local := s.(folder)
	if !local {
		temp, err := os.MkdirTemp("", "dogwood-merge-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		dir = folder(temp)
	}
	scratch := dir.scratch("merge")
	defer os.Remove(scratch)
	foot := &table.Footer{V: table.Version, Chain: chain, Day: run[0].day}
	err := table.Write(scratch, func(add func(table.Row) error) (*table.Footer, error) {
		for i, p := range run {
			var writeErr error
			found, err := checkPart(ctx, p, func(row table.Row, _ table.Link) error {
				writeErr = add(row)
				return writeErr
			})
			switch {
			case writeErr != nil:
				return nil, writeErr
			case err != nil:
				return nil, err
			case i == 0:
				foot.Before = found.Before
			case found.Before != foot.After:
				return nil, p.fault(errUnlinked)
			}
			foot.After = found.After
		}
		return foot, nil
	})
	if err != nil {
		return err
	}
	return removeParts(ctx, s, run, func() error { return s.Put(ctx, sealedKey(foot), scratch) })
}

var errUnlinked = errors.New("it does not follow from the file before it: one of the two was replaced")

// checkPart reads and verifies a whole sealed file. It returns the footer if that can be read, even if the rows are damaged.
func checkPart(ctx context.Context, p *part, each func(table.Row, table.Link) error) (*table.Footer, error) {
	t, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return &t.Footer, p.fault(t.Check(ctx, each))
}
