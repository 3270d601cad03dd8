package regress

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Matchers, which stand for a value in a pattern's arguments.
const (
	oneOf    = "$one_of"
	contains = "$contains"
)

// describes reports whether a call has the pattern's tool and arguments, however it ended.
func (p Pattern) describes(c Call) bool {
	return p.Tool == c.Tool && (p.args == nil || subset(p.args, c.written) || c.effective != nil && subset(p.args, c.effective))
}

// mayDescribe is describes for what is forbidden: a masked argument may have had any value.
func (p Pattern) mayDescribe(c Call) bool {
	if args, ok := p.args.(jsonvalue.Object); ok && len(c.masked) > 0 {
		known := maps.Clone(args)
		maps.DeleteFunc(known, func(name string, _ any) bool { return hasMasked(c.masked, name) })
		p.args = known
	}
	return p.describes(c)
}

// hasMasked reports whether one of the dotted paths is an argument, or lies inside it.
func hasMasked(paths []string, argument string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+".", argument+".") })
}

func (p Pattern) matches(c Call) bool {
	switch {
	case !p.describes(c):
		return false
	case p.Code == "":
		return !c.Refused()
	case p.Code == anyRefusal:
		return c.Refused()
	}
	return p.Code == anyCode || p.Code == string(c.Code)
}

// String writes the pattern on one line.
func (p Pattern) String() string {
	text := strings.TrimSpace(p.Tool + " " + string(p.Args))
	if p.Code != "" {
		text += " (" + p.Code + ")"
	}
	return text
}

// subset reports whether got has all that want has. An object may have more
// keys, and null stands for an absent one; a list must be as long.
func subset(want, got any) bool {
	switch want := want.(type) {
	case jsonvalue.Object:
		if choices, ok := want[oneOf].([]any); ok {
			return slices.ContainsFunc(choices, func(choice any) bool { return subset(choice, got) })
		}
		if part, ok := want[contains].(string); ok {
			text, _ := got.(string)
			return hasText(text, part)
		}
		object, ok := got.(jsonvalue.Object)
		for key, value := range want {
			ok = ok && subset(value, object[key])
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(want, list, subset)
	}
	return jsonvalue.Equal(want, got)
}

func hasText(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// missingInOrder returns the first pattern that the calls lack when each must
// follow the one before, or -1.
func missingInOrder(patterns []Pattern, calls []Call) int {
	for i, pattern := range patterns {
		at := slices.IndexFunc(calls, pattern.matches)
		if at < 0 {
			return i
		}
		calls = calls[at+1:]
	}
	return -1
}

// missingInAnyOrder returns a pattern that cannot have a call of its own, or -1.
// A loose pattern gives up its call to a stricter one if it can take another.
func missingInAnyOrder(patterns []Pattern, calls []Call) int {
	holder := map[int]int{}
	var place func(pattern int, tried []bool) bool
	place = func(pattern int, tried []bool) bool {
		for i, call := range calls {
			if tried[i] || !patterns[pattern].matches(call) {
				continue
			}
			tried[i] = true
			if other, held := holder[i]; !held || place(other, tried) {
				holder[i] = pattern
				return true
			}
		}
		return false
	}
	for i := range patterns {
		if !place(i, make([]bool, len(calls))) {
			return i
		}
	}
	return -1
}
