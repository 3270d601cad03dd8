package jsonvalue

import (
	"slices"
	"strconv"
	"strings"
)

// Find returns the outermost places in a value at which a test holds, in no order.
func Find(value any, test func(part any) bool) Places {
	return appendFound(nil, make(Path, 0, 8), value, test)
}

func appendFound(found Places, at Path, value any, test func(any) bool) Places {
	if test(value) {
		return append(found, slices.Clone(at))
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found = appendFound(found, append(at, strconv.Itoa(i)), item, test)
		}
	case Object:
		for name, item := range value {
			found = appendFound(found, append(at, name), item, test)
		}
	}
	return found
}

// HasKey reports whether a value is an object with a key for which a test holds.
func HasKey(value any, test func(key string) bool) bool {
	object, _ := value.(Object)
	for key := range object {
		if test(key) {
			return true
		}
	}
	return false
}

// Differences returns the places at which two values differ, with keys in sorted
// order. Objects with different keys, and lists of different lengths, differ as a
// whole, so every path leads somewhere in both values.
func Differences(a, b any) Places { return appendDifferences(nil, Path{}, a, b) }

func appendDifferences(found Places, at Path, a, b any) Places {
	switch a := a.(type) {
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			for i := range a {
				found = appendDifferences(found, append(at, strconv.Itoa(i)), a[i], b[i])
			}
			return found
		}
	case Object:
		keys := Keys(a)
		if b, ok := b.(Object); ok && slices.Equal(keys, Keys(b)) {
			for _, key := range keys {
				found = appendDifferences(found, append(at, key), a[key], b[key])
			}
			return found
		}
	default:
		if Equal(a, b) {
			return found
		}
	}
	return append(found, slices.Clone(at))
}

// Spelling returns the places of the strings that contain piece, and of the objects with a key that contains it.
func Spelling(value any, piece string) Places {
	holds := func(text string) bool { return strings.Contains(text, piece) }
	return Find(value, func(part any) bool {
		text, isText := part.(string)
		return isText && holds(text) || HasKey(part, holds)
	})
}
