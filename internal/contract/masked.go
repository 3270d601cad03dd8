package contract

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Masked lists the places in a recorded value that hold a mask in place of
// what was there.
type Masked [][]string

// FindMasked resolves a record's dotted paths against its arguments. A path may
// give a list's index, or leave it out to mean every item.
func FindMasked(args jsonvalue.Object, dotted []string) Masked {
	var masked Masked
	for _, path := range dotted {
		masked.find(args, path, nil)
	}
	return masked
}

func (m *Masked) find(value any, rest string, at []string) {
	if rest == "" {
		*m = append(*m, slices.Clone(at))
		return
	}
	into := func(name string, item any) bool {
		after, ok := strings.CutPrefix(rest, name)
		if ok = ok && (after == "" || after[0] == '.'); ok {
			m.find(item, strings.TrimPrefix(after, "."), append(at, name))
		}
		return ok
	}
	switch value := value.(type) {
	case jsonvalue.Object:
		for name, item := range value {
			into(name, item)
		}
	case []any:
		for i, item := range value {
			if index := strconv.Itoa(i); !into(index, item) && isContainer(item) {
				m.find(item, rest, append(at, index))
			}
		}
	default: // The path goes on inside text that holds JSON.
		*m = append(*m, slices.Clone(at))
	}
}

// MaskedText returns the places in a recorded result where the text shows a mask.
func MaskedText(value any) Masked {
	var masked Masked
	var walk func(value any, at []string)
	walk = func(value any, at []string) {
		switch value := value.(type) {
		case string:
			if strings.Contains(value, "*") {
				masked = append(masked, slices.Clone(at))
			}
		case []any:
			for i, item := range value {
				walk(item, append(at, strconv.Itoa(i)))
			}
		case jsonvalue.Object:
			for name, item := range value {
				walk(item, append(at, name))
			}
		}
	}
	walk(value, nil)
	return masked
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// covers reports whether the path is at or under a mask.
func (m Masked) covers(path []string) bool {
	return slices.ContainsFunc(m, func(masked []string) bool { return hasPrefix(path, masked) })
}

// Touches reports whether the value at the path is, holds or is part of a mask.
func (m Masked) Touches(path []string) bool {
	return slices.ContainsFunc(m, func(masked []string) bool { return hasPrefix(path, masked) || hasPrefix(masked, path) })
}

// Hide returns a copy of the arguments with Unknown in each masked place.
func (m Masked) Hide(args jsonvalue.Object) jsonvalue.Object {
	if len(m) == 0 {
		return args
	}
	hidden := jsonvalue.Clone(args).(jsonvalue.Object)
	for _, path := range m {
		if len(path) == 0 {
			for name := range hidden {
				hidden[name] = Unknown
			}
			continue
		}
		last := path[len(path)-1]
		switch parent := ValueAt(hidden, path[:len(path)-1]).(type) {
		case jsonvalue.Object:
			parent[last] = Unknown
		case []any:
			i, _ := strconv.Atoi(last)
			parent[i] = Unknown
		}
	}
	return hidden
}

// ValueAt returns the value at a path, or nil.
func ValueAt(value any, path []string) any {
	for _, name := range path {
		switch parent := value.(type) {
		case jsonvalue.Object:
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

// remains drops the parts of a schema's error that a mask could explain, and
// reports whether any is left. With steers, a mask may have chosen between then and else.
func (m Masked) remains(e *jsonschema.ValidationError, steers bool) bool {
	if len(m) == 0 {
		return true
	}
	if m.covers(e.InstanceLocation) {
		return false
	}
	branches := len(e.Causes)
	e.Causes = slices.DeleteFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return !m.remains(cause, steers) })
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return len(e.Causes) == branches && (branches > 0 || !m.Touches(e.InstanceLocation))
	case *kind.Not, *kind.Const, *kind.Enum, *kind.UniqueItems, *kind.Contains, *kind.MinContains, *kind.MaxContains:
		return !m.Touches(e.InstanceLocation)
	}
	_, keywords, _ := strings.Cut(e.SchemaURL, "#")
	if steps := strings.Split(keywords, "/"); steers && (slices.Contains(steps, "then") || slices.Contains(steps, "else")) {
		return false
	}
	return branches == 0 || len(e.Causes) > 0
}

// steers reports whether an `if` in the schema could read a masked value.
func (m Masked) steers(schema *source.Node) bool {
	if len(m) == 0 {
		return false
	}
	if condition := schema.Get("if"); condition != nil {
		text := condition.JSON()
		mentions := func(name string) bool { return bytes.Contains(text, jsonvalue.Quote(name)) }
		if mentions("$ref") || slices.ContainsFunc(m, func(path []string) bool { return slices.ContainsFunc(path, mentions) }) {
			return true
		}
	}
	return slices.ContainsFunc(schema.Items, m.steers) || slices.ContainsFunc(schema.Fields, func(field source.Field) bool { return m.steers(field.Value) })
}
