package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// formatVersion is the version of journals, sealed files and chain files.
const formatVersion = 2

func checkVersion(version int) error {
	if version > formatVersion {
		return fmt.Errorf("it is in format version %d, and this dogwood reads up to %d: upgrade dogwood", version, formatVersion)
	}
	return nil
}

// digest is a chain's hash after some row: SHA-256 of the hash before it and of
// the row's payload. A chain starts from zeros.
type digest [sha256.Size]byte

func (d digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements encoding.TextMarshaler.
func (d digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest has 64 hexadecimal digits")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// link is a place in a chain. Only the links at the two ends of a file are
// stored, which costs a row nothing and lets files merge without a new hash.
type link struct {
	Segment int64  `json:"segment"` // journals are numbered from 1
	Rows    int64  `json:"rows"`
	Hash    digest `json:"hash"`
}

// hasher moves a link along the rows that follow it.
type hasher struct {
	link
	scratch []byte
}

func (h *hasher) add(p payload) {
	h.scratch = append(append(h.scratch[:0], h.Hash[:]...), p...)
	h.Hash = sha256.Sum256(h.scratch)
	h.Rows++
}

// footer is what a sealed file says of itself, in its key-value metadata.
type footer struct {
	V      int    `json:"v"`
	Chain  string `json:"chain"`
	Day    string `json:"day"`
	Before link   `json:"before"`
	After  link   `json:"after"`
}

const footerKey = "dogwood.audit"
