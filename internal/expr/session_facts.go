package expr

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Facts is what a session remembers. After the first Apply, only Apply changes Values.
type Facts struct {
	Values jsonvalue.Object
	// Broken has, for each fact that failed to be stored, the entries that are in
	// doubt. WholeFact among them means any.
	Broken map[string][]string

	size int // of Values; 0 until it is measured
}

// WholeFact marks a failure that cannot be tied to one key.
const WholeFact = "\x00"

// MaxFacts bounds one session's facts, in bytes of JSON without escapes.
const MaxFacts = 4 << 20

// ErrFactsFull breaks the fact that would pass MaxFacts. Forgetting old entries
// to make room could let a call through that one of them stops.
var ErrFactsFull = fmt.Errorf("the session's facts are past the limit of %d MiB", MaxFacts>>20)

// Apply makes a change, and returns the one that it made: another if there was no room.
func (f *Facts) Apply(change FactChange) FactChange {
	// One known entry says nothing of the others.
	if change.Skip || change.Keyed && (f.Values[change.Fact] == jsonvalue.Unknown || slices.Contains(f.Broken[change.Fact], WholeFact)) {
		return change
	}
	if f.Values == nil {
		f.Values = jsonvalue.Object{}
	}
	if f.size == 0 {
		f.size = sizeOf(f.Values)
	}
	target, key, mark, value := f.Values, change.Fact, WholeFact, change.Value
	if change.Keyed {
		entries, ok := f.Values[change.Fact].(jsonvalue.Object)
		if !ok {
			entries = jsonvalue.Object{}
			f.set(f.Values, change.Fact, entries)
		}
		target, key, mark = entries, change.Key, change.Key
	}
	if change.Broken != nil {
		value = nil // Nothing can read it until it is stored again.
	}
	f.set(target, key, value)
	f.mark(change.Fact, mark, change.Broken != nil)
	if grew := value != nil || change.Keyed && change.Broken != nil; grew && f.size+f.sizeOfMarks() > MaxFacts {
		return f.Apply(FactChange{Fact: change.Fact, Broken: ErrFactsFull})
	}
	return change
}

// set replaces an entry of Values or of a keyed fact; nil removes it.
func (f *Facts) set(target jsonvalue.Object, key string, value any) {
	if old, ok := target[key]; ok {
		f.size -= sizeOfEntry(key, old)
		delete(target, key)
	}
	if value != nil {
		f.size += sizeOfEntry(key, value)
		target[key] = value
	}
}

func (f *Facts) mark(fact, key string, broken bool) {
	// A mark on the whole fact stands for those on its entries.
	keys := slices.DeleteFunc(f.Broken[fact], func(marked string) bool { return marked == key || key == WholeFact && broken })
	if broken {
		keys = append(keys, key)
	}
	switch {
	case len(keys) == 0:
		delete(f.Broken, fact)
	case f.Broken == nil:
		f.Broken = map[string][]string{fact: keys}
	default:
		f.Broken[fact] = keys
	}
}

func (f *Facts) sizeOfMarks() (size int) {
	for _, keys := range f.Broken {
		for _, key := range keys {
			size += len(key) + len(`"",`)
		}
	}
	return size
}

func sizeOfEntry(key string, value any) int { return len(key) + len(`"":,`) + sizeOf(value) }

// sizeOf is the same for a value and for its stored copy, so that replay meets
// the limit at the call at which the gateway did.
func sizeOf(value any) int {
	size := 2 // quotes or brackets
	switch value := value.(type) {
	case string:
		size += len(value)
	case jsonvalue.Number:
		size = len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item) + 1
		}
	case jsonvalue.Object:
		for key, item := range value {
			size += sizeOfEntry(key, item)
		}
	default:
		size = len("false")
	}
	return size
}

// FactChange is what one Memory does to a session's facts.
type FactChange struct {
	Fact   string
	Keyed  bool // Key says which entry changes; without it, the whole fact does
	Key    string
	Value  any   // nil forgets; Unknown if it rests on something that was not recorded
	Skip   bool  // `when` was false
	Broken error // the entry could not be computed
}

// Unknown reports whether the change rests on something that was not recorded.
func (c FactChange) Unknown() bool {
	return c.Value == jsonvalue.Unknown
}
