package regress

import (
	"maps"
	"slices"
	"strings"
)

// describes reports whether a call has the pattern's tool and arguments, however it ended.
func (p Pattern) describes(c Call) bool {
	return p.Tool == c.Tool && (p.args == nil || having(p.args)(c.written) || having(p.args)(c.effective))
}

// mayDescribe is like describes, but takes a masked argument to match, since it may have had any value. It is used
// for forbidden calls.
func (p Pattern) mayDescribe(c Call) bool {
	p.args = maps.Clone(p.args)
	maps.DeleteFunc(p.args, func(name string, _ matcher) bool { return hasMasked(c.masked, name) })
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

// missingInOrder returns the index of the first pattern that has no matching call after that of the pattern before
// it, or -1.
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

// missingInAnyOrder pairs each pattern with a different call, and returns the index of a pattern that is left without
// one, or -1. This is bipartite matching: a pattern gives up its call to another pattern if it can take a different
// one.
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
