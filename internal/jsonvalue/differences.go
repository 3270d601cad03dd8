package jsonvalue

import (
	"slices"
	"strconv"
)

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
