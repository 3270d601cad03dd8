package table

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// Version is the version of journals, sealed files and chain files.
const Version = 2

// CheckVersion refuses a newer format.
func CheckVersion(version int) error {
	if version > Version {
		return fmt.Errorf("it is in format version %d, and this dogwood reads up to %d: upgrade dogwood", version, Version)
	}
	return nil
}

// Digest is a chain's hash after some row: SHA-256 of the hash before it and of
// the row. A chain starts from zeros.
type Digest [sha256.Size]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements encoding.TextMarshaler.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest has 64 hexadecimal digits")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Link is a position in a hash chain. Only the links at the two ends of a file are stored, so
// the chain takes no space for each row, and files can be merged without computing new hashes.
type Link struct {
	Segment int64  `json:"segment"` // journals are numbered from 1
	Rows    int64  `json:"rows"`
	Hash    Digest `json:"hash"`
}

// Hasher advances a Link over the rows that follow it.
type Hasher struct {
	Link
	scratch []byte
}

// Add moves the link past a row.
func (h *Hasher) Add(p Row) {
	h.scratch = append(append(h.scratch[:0], h.Hash[:]...), p...)
	h.Hash = sha256.Sum256(h.scratch)
	h.Rows++
}

// Footer describes a sealed file. It is stored in the Parquet key-value metadata.
type Footer struct {
	V      int    `json:"v"`
	Chain  string `json:"chain"`
	Day    string `json:"day"`
	Before Link   `json:"before"`
	After  Link   `json:"after"`
}

const footerKey = "dogwood.audit"
