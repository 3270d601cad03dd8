package session

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Entry is a fact, one key of a fact, or one key of a total.
type Entry struct {
	// Value is the real value, or nil if the fact was forgotten. Each masked part that no check reads
	// is replaced by an unknown.
	Value any
	// Shown is Value with the masks applied, or nil if they hide nothing. HiddenKey means that they
	// also hide the entry's key.
	Shown     any
	HiddenKey bool
	Ledger    Ledger

	owner string // the trace that stored it, in the shared session
	order int64  // when it was stored, among the entries of its table
	until int64  // when it expires, in milliseconds; 0 for never
	bytes int    // its size, once a page has measured it
}

type storedEntry struct {
	Value     jsonvalue.Raw                `json:"value,omitzero"`
	Unknown   map[string]jsonvalue.Unknown `json:"unknown,omitempty"`
	Shown     jsonvalue.Raw                `json:"shown,omitzero"`
	HiddenKey bool                         `json:"hidden_key,omitzero"`
	Ledger    Ledger                       `json:"ledger,omitempty"`
	Owner     string                       `json:"owner,omitzero"`
	Order     int64                        `json:"order,omitzero"`
	Until     int64                        `json:"until,omitzero"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (e Entry) MarshalJSONTo(encoder *jsontext.Encoder) error {
	stored := storedEntry{Unknown: jsonvalue.Unknowns(e.Value), HiddenKey: e.HiddenKey, Ledger: e.Ledger, Owner: e.owner, Order: e.order, Until: e.until}
	if e.Value != nil {
		stored.Value = jsonvalue.Encode(e.Value)
	}
	if e.Shown != nil {
		stored.Shown = jsonvalue.Encode(e.Shown)
	}
	return json.MarshalEncode(encoder, &stored)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (e *Entry) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var stored storedEntry
	err := json.UnmarshalDecode(decoder, &stored)
	*e = Entry{Value: parse(stored.Value), Shown: parse(stored.Shown), HiddenKey: stored.HiddenKey, Ledger: stored.Ledger, owner: stored.Owner, order: stored.Order, until: stored.Until}
	for pointer, unknown := range stored.Unknown {
		e.Value = jsonvalue.Put(e.Value, jsonvalue.ParsePath(pointer), unknown)
	}
	return err
}

// parse reads a stored value. An expression can build one that is nested too deeply to read.
func parse(text jsonvalue.Raw) any {
	value, err := jsonvalue.Parse(text)
	if err != nil && len(text) > 0 {
		return jsonvalue.NotComputed
	}
	return value
}

// size is about as many bytes as the entry takes when it is stored under a key.
func (e Entry) size(key string) int {
	if e.bytes > 0 {
		return e.bytes
	}
	const overhead, ledgerEntry = 24, 40
	return overhead + len(key) + sizeOf(e.Value) + sizeOf(e.Shown) + ledgerEntry*len(e.Ledger)
}

func sizeOf(value any) int {
	size := 2 // quotes or brackets
	switch value := value.(type) {
	case string:
		size += len(value)
	case jsonvalue.Number:
		size += len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item) + 1
		}
	case jsonvalue.Object:
		for key, item := range value {
			size += len(key) + len(`"":,`) + sizeOf(item)
		}
	}
	return size
}
