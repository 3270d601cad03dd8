package jsonvalue

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Path leads to a place in a value, by the names of fields and the indexes of items.
type Path []string

// String writes the path as a JSON Pointer.
func (p Path) String() string {
	var pointer jsontext.Pointer
	for _, name := range p {
		pointer = pointer.AppendToken(name)
	}
	return string(pointer)
}

// ParsePath reads a JSON Pointer.
func ParsePath(pointer string) Path { return slices.Collect(jsontext.Pointer(pointer).Tokens()) }

// Places lists places in one value, such as those that a mask hides.
type Places []Path

// FindDotted resolves a record's dotted paths against its arguments. A path may
// give a list's index, or leave it out to mean every item.
func FindDotted(args Object, dotted []string) Places {
	var places Places
	for _, path := range dotted {
		places.find(args, path, nil)
	}
	return places
}

func (p *Places) find(value any, rest string, at []string) {
	if rest == "" {
		*p = append(*p, slices.Clone(at))
		return
	}
	into := func(name string, item any) bool {
		after, ok := strings.CutPrefix(rest, name)
		if ok = ok && (after == "" || after[0] == '.'); ok {
			p.find(item, strings.TrimPrefix(after, "."), append(at, name))
		}
		return ok
	}
	switch value := value.(type) {
	case Object:
		for name, item := range value {
			into(name, item)
		}
	case []any:
		for i, item := range value {
			if index := strconv.Itoa(i); !into(index, item) && HasParts(item) {
				p.find(item, rest, append(at, index))
			}
		}
	default: // The path goes on inside text that holds JSON.
		*p = append(*p, slices.Clone(at))
	}
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// Covers reports whether the path is at or under one of the places.
func (p Places) Covers(path []string) bool {
	return slices.ContainsFunc(p, func(place Path) bool { return hasPrefix(path, place) })
}

// Touches reports whether the value at the path is, holds or is part of one of the places.
func (p Places) Touches(path []string) bool {
	return slices.ContainsFunc(p, func(place Path) bool { return hasPrefix(path, place) || hasPrefix(place, path) })
}

// ValueAt returns the value at a path, or nil.
func ValueAt(value any, path []string) any {
	for _, name := range path {
		switch parent := value.(type) {
		case Object:
			value = parent[name]
		case []any:
			i, err := strconv.Atoi(name)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// HasParts reports whether a value is a list or an object.
func HasParts(value any) bool {
	switch value.(type) {
	case []any, Object:
		return true
	}
	return false
}

// Strings turns texts into a JSON list.
func Strings(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// Under returns the places that lie in one field, as paths from that field.
func (p Places) Under(name string) (under Places) {
	for _, place := range p {
		if len(place) == 0 || place[0] == name {
			under = append(under, place[min(1, len(place)):])
		}
	}
	return under
}

// Dotted writes the places as items.0.card.
func (p Places) Dotted() (dotted []string) {
	for _, place := range p {
		dotted = append(dotted, strings.Join(place, "."))
	}
	return dotted
}

// Hide returns a copy of a value with Masked in each place.
func (p Places) Hide(value any) any {
	if len(p) > 0 {
		value = Clone(value)
	}
	for _, place := range p {
		value = Put(value, place, Masked)
	}
	return value
}

// Put replaces the part of a value at a path, in place, and returns the value. A path that leads nowhere changes nothing.
func Put(value any, path Path, part any) any {
	if len(path) == 0 {
		return part
	}
	switch parent := value.(type) {
	case Object:
		if item, found := parent[path[0]]; found {
			parent[path[0]] = Put(item, path[1:], part)
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(parent) {
			parent[i] = Put(parent[i], path[1:], part)
		}
	}
	return value
}
