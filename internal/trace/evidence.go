package trace

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Evidence is the data of a call that replay needs, but that only the holder of the evidence key may see.
type Evidence struct {
	// Result is masked, and MaskedPlaces says where, as in a Record.
	Result       jsonvalue.Raw `json:"-"`
	MaskedPlaces []string      `json:"masked_places,omitempty"`
	// Parts are those of an MCP result in which the injection scan found something.
	Parts jsonvalue.Raw `json:"parts,omitzero"`
	// Error is the text of a failure, which refused_when reads. Refused means that the protocol itself said
	// that the tool did not act.
	Error   *string `json:"error,omitzero"`
	Refused bool    `json:"refused,omitzero"`
	// Kept has the real value of each masked place that a check reads, by its JSON
	// Pointer in the record. Unkept lists the places inside those that stay masked.
	Kept   map[string]jsonvalue.Raw `json:"kept,omitempty"`
	Unkept []string                 `json:"unkept,omitempty"`
}

// Marshal writes a line of JSON and then the result, which is too large to check again.
func (e *Evidence) Marshal() []byte {
	line, _ := json.Marshal(e, encoding) // Its JSON was read or written by the engine.
	return slices.Concat(line, []byte{'\n'}, e.Result)
}

// UnmarshalEvidence reads what Marshal wrote, and shares its memory.
func UnmarshalEvidence(data []byte) (*Evidence, error) {
	line, result, _ := bytes.Cut(data, []byte{'\n'})
	e := &Evidence{}
	if err := json.Unmarshal(line, e, encoding); err != nil {
		return nil, errors.New("it is malformed")
	}
	if len(result) > 0 {
		e.Result = result
	}
	return e, nil
}

// Unseal gives a record its evidence, and the masked result that is in it.
func (r *Record) Unseal(e *Evidence) {
	if r.Unsealed = e; r.Result == nil && e.Result != nil {
		r.Result, r.MaskedPlaces = e.Result, slices.Concat(r.MaskedPlaces, e.MaskedPlaces)
	}
}
