// Package schemadiff compares what two JSON Schemas accept. It works on compiled
// schemas, so drafts, references and the order of keys and lists make no difference.
package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Effect is what a difference does to the set of valid values.
type Effect int

// The effects.
const (
	Reworded Effect = iota // only an annotation differs
	Narrower
	Wider
	Added   // a property is declared
	Removed // a property is no longer declared
	Unknown
)

// Difference is one difference, at the first place where it shows.
type Difference struct {
	Path    string // such as items[].price; "" is the whole value
	Effect  Effect
	What    string // follows the path in a sentence
	Was, Is string // of a Reworded: the annotations, one on each line
	Open    bool   // of an Added: the object already let that name through
}

// Argument is the top-level property that the difference is under.
func (d Difference) Argument() string {
	return d.Path[:strings.IndexAny(d.Path+".", ".[")]
}

// maxSteps ends the comparison of unions that nest and recur without a match.
const maxSteps = 100_000

// Values compares two schemas.
func Values(was, is *jsonschema.Schema) []Difference { return run(was, is, false) }

// Arguments is Values for a tool's arguments, where an undeclared top-level
// property is refused unless the schema allows it.
func Arguments(was, is *jsonschema.Schema) []Difference { return run(was, is, true) }

func run(was, is *jsonschema.Schema, arguments bool) []Difference {
	w := &walk{steps: new(int), differs: map[string]bool{}}
	before, after := facetsOf(all{was}), facetsOf(all{is})
	before.closed, after.closed = arguments, arguments
	if arguments { // They are an object, whether the schema says so or not.
		before.types, after.types = before.types&jsonvalue.ObjectType, after.types&jsonvalue.ObjectType
	}
	w.facets("", before, after)
	if *w.steps > maxSteps {
		return []Difference{{Effect: Unknown, What: "changed, and is too intricate to compare"}}
	}
	return w.found
}

// all is a list of schemas that one value must all satisfy. An empty list accepts every value.
type all []*jsonschema.Schema

// walk is a comparison in progress, or a trial that its parent may discard.
type walk struct {
	parent  *walk
	steps   *int
	differs map[string]bool // for each pair that was met; false while it is being compared
	found   []Difference
	met     int // the number of differences, including those already reported at another path
}

func (w *walk) add(path string, effect Effect, what string) {
	w.found, w.met = append(w.found, Difference{Path: path, Effect: effect, What: what}), w.met+1
}

func (w *walk) last() *Difference { return &w.found[len(w.found)-1] }

// compare compares each pair once, which also ends recursion.
func (w *walk) compare(path string, was, is all) {
	if *w.steps++; *w.steps > maxSteps || len(was)+len(is) == 0 {
		return
	}
	key := was.key() + "|" + is.key()
	for at := w; at != nil; at = at.parent {
		if differs, met := at.differs[key]; met && !differs {
			return
		} else if met && at == w {
			w.met++
			return
		}
	}
	before := w.met
	w.differs[key] = false
	w.facets(path, facetsOf(was), facetsOf(is))
	w.differs[key] = w.met > before
}

// key identifies the schemas.
func (a all) key() string {
	var key []byte
	for _, s := range a {
		key = fmt.Appendf(key, "%p", s)
	}
	return string(key)
}

// try runs a comparison whose differences are reported only if it is adopted.
func (w *walk) try(compare func(*walk)) *walk {
	trial := &walk{parent: w, steps: w.steps, differs: map[string]bool{}}
	compare(trial)
	return trial
}

func (w *walk) adopt(trial *walk) {
	w.found, w.met = append(w.found, trial.found...), w.met+trial.met
	maps.Copy(w.differs, trial.differs)
}

// only reports whether every difference is a rewording or has one of the effects.
func (w *walk) only(effects ...Effect) bool {
	return !slices.ContainsFunc(w.found, func(d Difference) bool { return d.Effect != Reworded && !slices.Contains(effects, d.Effect) })
}

// pairUp matches items that accept the same values, in any order, and returns the others.
func pairUp[T any](w *walk, was, is []T, compare func(trial *walk, was, is T)) (removed, added []T) {
	added = slices.Clone(is)
	for _, old := range was {
		at := slices.IndexFunc(added, func(item T) bool {
			trial := w.try(func(trial *walk) { compare(trial, old, item) })
			if trial.only() {
				w.adopt(trial)
			}
			return trial.only()
		})
		if at >= 0 {
			added = slices.Delete(added, at, at+1)
		} else {
			removed = append(removed, old)
		}
	}
	return removed, added
}
