package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// The files of a log. A sealed file holds the journals FIRST to LAST of one
// chain, so names alone tell which files a merged one replaces.
//
//	journal/CHAIN-NUMBER-DAY.journal
//	date=DAY/CHAIN-FIRST-LAST.parquet
//	chains/CHAIN.json           how far the chain was sealed
//	chains/CHAIN.expired.json   how far retention removed it
//	damaged/*.journal           journals that were found damaged
const (
	journalDir = "journal"
	chainDir   = "chains"
	damagedDir = "damaged"
	dayPrefix  = "date="
)

var (
	journalName = regexp.MustCompile(`^journal/([0-9a-f]{16})-(\d{8,15})-(\d{4}-\d\d-\d\d)\.journal$`)
	tableName   = regexp.MustCompile(`^date=(\d{4}-\d\d-\d\d)/([0-9a-f]{16})-(\d{8,15})-(\d{8,15})\.parquet$`)
	stateName   = regexp.MustCompile(`^chains/([0-9a-f]{16})(\.expired)?\.json$`)
)

func journalKey(chain string, number int64, day string) string {
	return fmt.Sprintf("%s/%s-%08d-%s.journal", journalDir, chain, number, day)
}

func tableKey(day, chain string, first, last int64) string {
	return fmt.Sprintf("%s%s/%s-%08d-%08d.parquet", dayPrefix, day, chain, first, last)
}

func stateKey(chain string) string   { return chainDir + "/" + chain + ".json" }
func expiredKey(chain string) string { return chainDir + "/" + chain + ".expired.json" }

// state is a chain's own file. It shows that files at the chain's end are missing.
type state struct {
	V      int  `json:"v"`
	Sealed link `json:"sealed"`
	// Archive is where the chain's files go, and Archived how far they have gone.
	Archive  string `json:"archive,omitzero"`
	Archived link   `json:"archived,omitzero"`
}

// expiry stands in for the files that retention removed.
type expiry struct {
	V       int       `json:"v"`
	Through link      `json:"through"`
	Before  time.Time `json:"before"`
}

func readJSON(ctx context.Context, s store, key string, into any) error {
	data, err := s.read(ctx, key)
	if err != nil {
		return err
	}
	var header struct {
		V int `json:"v"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return err
	}
	if err := checkVersion(header.V); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(ctx context.Context, s store, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write(ctx, key, append(data, '\n'))
}

// part is a journal or a sealed file.
type part struct {
	object
	store       store
	day         string
	first, last int64
	journal     bool
}

func (p *part) name() string { return p.store.name(p.key) }

// fault names the file that an error is about.
func (p *part) fault(err error) error {
	if _, named := errors.AsType[*FileError](err); named || err == nil ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it was merged or removed while it was being read: try again")
	}
	return &FileError{p.name(), err}
}

// FileError says which file of the log cannot be read.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return fmt.Sprintf("cannot read %s: %v", e.File, e.Err) }
func (e *FileError) Unwrap() error { return e.Err }

// history is what the stores hold of one chain.
type history struct {
	id       string
	state    state
	hasState bool
	expiry   expiry
	// start is the link that the first part follows.
	start link
	// parts hold each row once, in order; spare ones were replaced or have expired.
	parts, spare []*part
	broken       error // why its state or expiry cannot be read
}

// inventory is one listing of a log.
type inventory struct {
	chains  []*history
	strays  []string // Parquet files and journals that the log did not name
	damaged []string
}

// takeInventory lists the stores. Where several hold a file, the first one's is used.
func takeInventory(ctx context.Context, stores ...store) (*inventory, error) {
	inv := &inventory{}
	chains := map[string]*history{}
	chain := func(id string) *history {
		if chains[id] == nil {
			chains[id] = &history{id: id}
		}
		return chains[id]
	}
	withArchive := false
	for _, s := range stores {
		_, local := s.(folder)
		withArchive = withArchive || !local
		objects, err := s.list(ctx)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if m := tableName.FindStringSubmatch(o.key); m != nil {
				h := chain(m[2])
				h.parts = append(h.parts, &part{o, s, m[1], number(m[3]), number(m[4]), false})
			} else if m := journalName.FindStringSubmatch(o.key); m != nil {
				h := chain(m[1])
				h.parts = append(h.parts, &part{o, s, m[3], number(m[2]), number(m[2]), true})
			} else if m := stateName.FindStringSubmatch(o.key); m != nil {
				if err := chain(m[1]).load(ctx, s, o.key); err != nil {
					return nil, err
				}
			} else if strings.HasPrefix(o.key, damagedDir+"/") {
				inv.damaged = append(inv.damaged, s.name(o.key))
			} else if stray(o.key) {
				inv.strays = append(inv.strays, s.name(o.key))
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(chains)) {
		chains[id].arrange(withArchive)
		inv.chains = append(inv.chains, chains[id])
	}
	return inv, nil
}

// stray passes over hidden files, such as those that macOS adds to a copy.
func stray(key string) bool {
	return !strings.Contains(key, "/.") &&
		(strings.HasPrefix(key, dayPrefix) && strings.HasSuffix(key, ".parquet") ||
			strings.HasPrefix(key, journalDir+"/") && strings.HasSuffix(key, ".journal"))
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // the names' patterns bound them
	return n
}

func (h *history) load(ctx context.Context, s store, key string) error {
	var err error
	if key == expiredKey(h.id) {
		var found expiry
		if err = readJSON(ctx, s, key, &found); found.Through.Segment > h.expiry.Through.Segment {
			h.expiry = found
		}
	} else {
		var found state
		if err = readJSON(ctx, s, key, &found); !h.hasState {
			h.state, h.hasState = found, true
		} else if found.Sealed.Segment > h.state.Sealed.Segment {
			h.state.Sealed = found.Sealed
		}
	}
	if _, away := errors.AsType[*unreachableError](err); away {
		return err
	} else if err != nil {
		h.broken = &FileError{s.name(key), err}
	}
	return nil
}

func (h *history) arrange(withArchive bool) {
	h.start = h.expiry.Through
	if !withArchive && h.state.Archived.Segment > h.start.Segment {
		h.start = h.state.Archived
	}
	all := h.parts
	// The widest first, and a sealed file before its journal.
	slices.SortStableFunc(all, func(a, b *part) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(rank(a), rank(b)))
	})
	h.parts = nil
	through := h.start.Segment
	for _, p := range all {
		if p.last <= through {
			h.spare = append(h.spare, p)
		} else {
			h.parts, through = append(h.parts, p), p.last
		}
	}
}

func rank(p *part) int {
	if p.journal {
		return 1
	}
	return 0
}

func (h *history) hasJournals() bool {
	journal := func(p *part) bool { return p.journal }
	return slices.ContainsFunc(h.parts, journal) || slices.ContainsFunc(h.spare, journal)
}

// misplaced returns the part that replaces a spare one of another day, which no
// merge leaves behind.
func (h *history) misplaced(spare *part) *part {
	for _, p := range h.parts {
		if p.first <= spare.first && spare.last <= p.last && p.day != spare.day {
			return p
		}
	}
	return nil
}

// gaps returns the ranges of journal numbers that no part holds.
func (h *history) gaps() (gaps [][2]int64) {
	through := h.start.Segment
	for _, p := range h.parts {
		if p.first > through+1 {
			gaps = append(gaps, [2]int64{through + 1, p.first - 1})
		}
		through = p.last
	}
	if through < h.state.Sealed.Segment {
		gaps = append(gaps, [2]int64{through + 1, h.state.Sealed.Segment})
	}
	return gaps
}

// unreachableError is a failure to talk to a store, which says nothing of its files.
type unreachableError struct{ error }

func (e *unreachableError) Unwrap() error { return e.error }
