package audit

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// inventory is one listing of a log.
type inventory struct {
	chains  []*history
	strays  []string // Parquet files and journals whose names do not follow the log's pattern
	damaged []string

	byID map[string]*history
}

// takeInventory lists one store.
func takeInventory(ctx context.Context, s store) (*inventory, error) {
	return listStores(ctx, []store{s}, func(*part) error { return nil })
}

// listStores lists the files of several stores. If more than one store has a file, the first store's copy is used.
// It calls hold for each journal, and leaves the journal out if hold returns fs.ErrNotExist.
func listStores(ctx context.Context, stores []store, hold func(*part) error) (*inventory, error) {
	inv := &inventory{byID: map[string]*history{}}
	withArchive := false
	for _, s := range stores {
		_, local := s.(folder)
		withArchive = withArchive || !local
		// Sealed files are listed last. That way they include every file that a chain's state says
		// was sealed, and the replacement of any journal that disappeared during the listing.
		for _, prefix := range []string{chainDir + "/", journalDir + "/", damagedDir + "/", dayPrefix} {
			objects, err := s.List(ctx, prefix)
			if err != nil {
				return nil, err
			}
			for _, key := range slices.Sorted(maps.Keys(objects)) {
				if err := inv.add(ctx, s, key, objects[key], hold); ignoreNotExist(err) != nil {
					return nil, err
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inv.byID)) {
		inv.byID[id].arrange(withArchive)
		inv.chains = append(inv.chains, inv.byID[id])
	}
	return inv, nil
}

func (inv *inventory) add(ctx context.Context, s store, key string, size int64, hold func(*part) error) error {
	if m := tableName.FindStringSubmatch(key); m != nil {
		h := inv.chain(m[2])
		h.parts = append(h.parts, &part{key, size, s, m[1], number(m[3]), number(m[4]), false})
	} else if m := journalName.FindStringSubmatch(key); m != nil {
		h, p := inv.chain(m[1]), &part{key, size, s, m[3], number(m[2]), number(m[2]), true}
		if err := hold(p); err != nil {
			return err
		}
		h.parts = append(h.parts, p)
	} else if m := stateName.FindStringSubmatch(key); m != nil {
		return inv.chain(m[1]).load(ctx, s, key)
	} else if strings.HasPrefix(key, damagedDir+"/") {
		inv.damaged = append(inv.damaged, s.Name(key))
	} else if stray(key) {
		inv.strays = append(inv.strays, s.Name(key))
	}
	return nil
}

func (inv *inventory) chain(id string) *history {
	if inv.byID[id] == nil {
		inv.byID[id] = &history{id: id}
	}
	return inv.byID[id]
}

// stray reports whether a key looks like a Parquet file or a journal. It ignores hidden files, such as those that macOS adds to a copy.
func stray(key string) bool {
	return !strings.Contains(key, "/.") &&
		(strings.HasPrefix(key, dayPrefix) && strings.HasSuffix(key, ".parquet") ||
			strings.HasPrefix(key, journalDir+"/") && strings.HasSuffix(key, ".journal"))
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // The patterns of file names limit the number of digits.
	return n
}
