package trace

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Ending says how a call ended, as far as its effects go.
type Ending string

// The endings.
const (
	Refused      Ending = "refused"        // it was stopped before anything was reserved
	NotReached   Ending = "not_reached"    // nothing was sent to the tool
	Declined     Ending = "declined"       // the tool answered that it did not act
	Succeeded    Ending = "succeeded"      // the model got the result, and its facts were stored
	MayHaveActed Ending = "may_have_acted" // it failed, timed out, or its result was withheld
)

// GivesBack reports whether a call certainly did not act, so that the amounts reserved for it are given back.
func (e Ending) GivesBack() bool { return e == NotReached || e == Declined }

// The fields of a record in which MaskedPlaces names places. Masked names those in the arguments.
const (
	InArguments  = "parameters"
	InResult     = "result"
	InRemembered = "remembered"
	InTags       = "context_tags"
	InRealPaths  = "real_paths" // it stands for globs too
)

// NameMasked adds places in one field to MaskedPlaces.
func (r *Record) NameMasked(field string, places jsonvalue.Places) {
	for _, place := range places {
		r.MaskedPlaces = append(slices.Clip(r.MaskedPlaces), slices.Concat(jsonvalue.Path{field}, place).String())
	}
}

// MaskedIn returns the masked places of one field.
func (r *Record) MaskedIn(field string) jsonvalue.Places {
	var all jsonvalue.Places
	for _, pointer := range r.MaskedPlaces {
		all = append(all, jsonvalue.ParsePath(pointer))
	}
	return all.Under(field)
}
