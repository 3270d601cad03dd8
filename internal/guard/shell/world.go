package shell

import (
	"maps"
	"slices"
	"strings"
)

// world is one state that the shell may be in. It is never changed once it is shared.
type world struct {
	dir  string            // "" if it is not known
	vars map[string][]word // those that the command has set; an array has several words
}

// worlds are all the states that the shell may be in at one point. There are none behind an exit.
type worlds []*world

// outcome is where a command leaves the shell, by its exit status.
type outcome struct {
	ok, failed worlds
	out        stream
}

// stream is what is known of the text that one command hands to another. It may be nothing.
type stream struct {
	text  *word
	names []word // it lists files that these stand for, one on each line
	piped bool   // it comes from another command
}

// shared returns the stream as one of several commands gets it, which may not be from its start.
func (s stream) shared() stream { return stream{names: s.names, piped: s.piped || s.text != nil} }

func unchanged(ws ...*world) outcome { return outcome{ok: ws, failed: ws} }

func (o outcome) all() worlds {
	if slices.Equal(o.ok, o.failed) {
		return o.ok
	}
	return slices.Concat(o.ok, o.failed)
}

func (r *reader) either(a, b outcome) outcome {
	return outcome{ok: r.union(a.ok, b.ok), failed: r.union(a.failed, b.failed)}
}

// set returns the world with a variable set.
func (r *reader) set(w *world, name string, value ...word) *world {
	if r.spend(len(w.vars) / 4); len(w.vars) >= mostVariables {
		r.giveUp(errTooVaried)
	}
	r.hasQuotedCommand = r.hasQuotedCommand || slices.ContainsFunc(value, func(w word) bool { return strings.ContainsAny(w.text, "$`") })
	if before, again := r.constants[name]; again && !slices.Equal(before, value) {
		r.constants[name] = []word{unknown}
	} else {
		r.constants[name] = value
	}
	next := &world{dir: w.dir, vars: make(map[string][]word, len(w.vars)+1)}
	maps.Copy(next.vars, w.vars)
	next.vars[name] = value
	return next
}

// forget returns the world with some variables set to values that are not known.
func (r *reader) forget(w *world, names ...string) *world {
	for _, name := range names {
		if r.pastLimit == nil {
			w = r.set(w, name, unknown)
		}
	}
	return w
}

func (w *world) equal(other *world) bool {
	return w == other || w.dir == other.dir && maps.EqualFunc(w.vars, other.vars, slices.Equal)
}

// mostWorlds bounds the work, which can double with each cd or if.
const mostWorlds = 16

// union returns each of the worlds once. If there are too many, it blurs those that are in one folder, and then all.
func (r *reader) union(sets ...worlds) (all worlds) {
	for _, set := range sets {
		for _, w := range set {
			if !slices.Contains(all, w) && r.spend(len(all)*len(w.vars)/8) && !slices.ContainsFunc(all, w.equal) {
				all = append(all, w)
			}
		}
	}
	if len(all) <= mostWorlds {
		return all
	}
	var byDir worlds
	for _, w := range all {
		if at := slices.IndexFunc(byDir, func(other *world) bool { return other.dir == w.dir }); at >= 0 {
			byDir[at] = blur(byDir[at], w)
		} else {
			byDir = append(byDir, w)
		}
	}
	if len(byDir) > mostWorlds {
		return worlds{blur(byDir...)}
	}
	return byDir
}

// blur returns one world that knows only what some worlds agree on.
func blur(ws ...*world) *world {
	one := &world{dir: ws[0].dir, vars: map[string][]word{}}
	for _, w := range ws {
		if w.dir != one.dir {
			one.dir = ""
		}
		maps.Copy(one.vars, w.vars)
	}
	for name, value := range one.vars {
		differs := func(w *world) bool {
			other, isSet := w.vars[name]
			return !isSet || !slices.Equal(other, value)
		}
		if slices.ContainsFunc(ws, differs) {
			one.vars[name] = []word{unknown}
		}
	}
	return one
}

// each returns the worlds after a change to every one.
func (ws worlds) each(change func(*world) *world) worlds {
	changed := make(worlds, len(ws))
	for i, w := range ws {
		changed[i] = change(w)
	}
	return changed
}
