package session

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// decodeVersion1 reads a session of format 1: a line of fields, and then two lines for
// each fact. Its facts were stored after masking, so each mask becomes an unknown.
func (s *Session) decodeVersion1(stored []byte, now time.Time) error {
	lines := bytes.Split(stored, []byte("\n"))
	var old struct {
		Totals map[string]Ledger   `json:"totals"` // by NAME, or NAME:DIGEST
		Broken map[string][]string `json:"broken_facts"`
	}
	if err := errors.Join(sessionFields.Unmarshal(lines[0], s), json.Unmarshal(lines[0], &old)); err != nil {
		return err
	}
	for i := 1; i+1 < len(lines); i += 2 {
		name, _ := jsonvalue.Unquote(lines[i])
		entry := Entry{Value: parse(lines[i+1])}
		if hidden := output.MaskedInVersion1(entry.Value); hidden != nil {
			entry = Entry{Value: hidden.Hide(entry.Value), Shown: entry.Value}
		}
		s.FactTable.set(name, whole, entry, now)
	}
	for name, keys := range old.Broken {
		for _, key := range keys {
			s.store(brokenChange(name, key), now)
		}
	}
	for name, ledger := range old.Totals {
		key := ""
		if at := len(name) - len(decide.Digest()) - 1; at > 0 && name[at] == ':' {
			name, key = name[:at], name[at+1:]
		}
		s.TotalTable.set(name, keyed(key), Entry{Ledger: ledger}, now)
	}
	return nil
}
