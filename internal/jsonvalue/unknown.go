package jsonvalue

import "slices"

// Unknown stands, anywhere in a value, for something that is not known, and says
// why. It is also the error of an expression that reads it.
type Unknown string

// Why a value is unknown. These names are stored.
const (
	Masked      Unknown = "masked"
	NotRecorded Unknown = "not_recorded"
	NotComputed Unknown = "not_computed"
	Dropped     Unknown = "dropped"
	InDoubt     Unknown = "in_doubt"
	OtherTrace  Unknown = "other_trace"
)

// Missing reports whether the gateway knew the value, and only a record lacks it. The other kinds of unknown are
// unknown to the gateway too.
func (u Unknown) Missing() bool { return u == Masked || u == NotRecorded }

func (u Unknown) Error() string {
	return "it reads a value that " + map[Unknown]string{
		Masked: "was masked", NotRecorded: "was not recorded",
		NotComputed: "could not be computed earlier in this session", Dropped: "was dropped when the session ran out of room",
		InDoubt:    "rests on a call which may or may not have acted",
		OtherTrace: "another trace stored, in the session that calls share when they name none; name a session with session_id, in the body or in _meta, or with the header X-Dogwood-Session",
	}[u]
}

// Unknowns returns the unknowns in a value, by JSON Pointer; nil if there are none.
func Unknowns(value any) (found map[string]Unknown) {
	if !holdsUnknown(value) { // Most hold none, and this walk builds no paths.
		return nil
	}
	found = map[string]Unknown{}
	for _, at := range Find(value, func(part any) bool { _, is := part.(Unknown); return is }) {
		found[at.String()] = ValueAt(value, at).(Unknown)
	}
	return found
}

func holdsUnknown(value any) bool {
	switch value := value.(type) {
	case Unknown:
		return true
	case []any:
		return slices.ContainsFunc(value, holdsUnknown)
	case Object:
		for _, item := range value {
			if holdsUnknown(item) {
				return true
			}
		}
	}
	return false
}
