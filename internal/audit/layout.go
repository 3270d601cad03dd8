package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// The files of a log. A sealed file holds the journals FIRST to LAST of one
// chain, so names alone tell which files a merged one replaces.
//
//	journal/CHAIN-NUMBER-DAY.journal
//	date=DAY/CHAIN-FIRST-LAST.parquet
//	chains/CHAIN.json           how far the chain was sealed
//	chains/CHAIN.expired.json   how far retention removed it
//	damaged/*.journal           journals that were found damaged
//	evidence/                   see package evidence
const (
	journalDir = "journal"
	chainDir   = "chains"
	damagedDir = "damaged"
	dayPrefix  = "date="
)

var (
	journalName = lazy.Regexp(`^journal/([0-9a-f]{16})-(\d{8,15})-(\d{4}-\d\d-\d\d)\.journal$`)
	tableName   = lazy.Regexp(`^date=(\d{4}-\d\d-\d\d)/([0-9a-f]{16})-(\d{8,15})-(\d{8,15})\.parquet$`)
	stateName   = lazy.Regexp(`^chains/([0-9a-f]{16})(\.expired)?\.json$`)
)

func journalKey(chain string, number int64, day string) string {
	return fmt.Sprintf("%s/%s-%08d-%s.journal", journalDir, chain, number, day)
}

func sealedKey(f *table.Footer) string {
	return fmt.Sprintf("%s%s/%s-%08d-%08d.parquet", dayPrefix, f.Day, f.Chain, f.Before.Segment+1, f.After.Segment)
}

func lockKey(chain string) string    { return chainDir + "/" + chain + ".lock" }
func stateKey(chain string) string   { return chainDir + "/" + chain + ".json" }
func expiredKey(chain string) string { return chainDir + "/" + chain + ".expired.json" }

// state is the content of a chain's state file. It records where the chain ends, so that deleting the newest files can be detected.
type state struct {
	V      int        `json:"v"`
	Sealed table.Link `json:"sealed"`
	// Archive is the address that the chain's files move to. Archived is the end of the last file that has moved.
	Archive  string     `json:"archive,omitzero"`
	Archived table.Link `json:"archived,omitzero"`
	// Lost is when this file was found missing and was rebuilt from the sealed files.
	// Records may have been deleted from the end of the chain at that time. Dogwood never clears the field; a person must.
	Lost time.Time `json:"lost,omitzero"`
}

// expiry records how much of a chain retention has removed, so that the rest can still be verified.
type expiry struct {
	V       int        `json:"v"`
	Through table.Link `json:"through"`
	Before  time.Time  `json:"before"`
}

func readJSON(ctx context.Context, s store, key string, into any) error {
	data, err := s.Read(ctx, key)
	if err != nil {
		return err
	}
	var header struct {
		V int `json:"v"`
	}
	err = json.Unmarshal(data, &header)
	if err := cmp.Or(err, table.CheckVersion(header.V)); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(ctx context.Context, s store, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.Write(ctx, key, append(data, '\n'))
}

// part is a journal or a sealed file.
type part struct {
	key         string
	size        int64
	store       store
	day         string
	first, last int64
	journal     bool
}

func (p *part) isJournal() bool { return p.journal }

func (p *part) name() string { return p.store.Name(p.key) }

// open opens a sealed file, and checks that its name matches its footer.
func (p *part) open(ctx context.Context) (*sealedFile, error) {
	in, err := p.store.Open(ctx, p.key, p.size)
	if err != nil {
		return nil, p.fault(err)
	}
	file, err := table.Open(in, p.size)
	if err == nil && sealedKey(&file.Footer) != p.key {
		err = fmt.Errorf("it was renamed or swapped: it holds %s", sealedKey(&file.Footer))
	}
	if err != nil {
		in.Close()
	}
	return &sealedFile{file, in}, p.fault(err)
}

type sealedFile struct {
	*table.File
	io.Closer
}

// fault wraps an error in a FileError that names this file.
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
