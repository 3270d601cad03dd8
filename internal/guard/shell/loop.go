package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// mostRepeats bounds how often a body is followed for the items of the loops around it.
// Past it, a loop's variable is not known.
const mostRepeats = 256

// jumping follows a loop's or a function's body, and adds the worlds in which it was left early.
func (r *reader) jumping(follow func() worlds) worlds {
	outer := r.jumps
	r.jumps = nil
	end := r.union(follow(), r.jumps)
	r.jumps = r.union(outer, r.jumps) // A jump may leave several loops.
	return end
}

// repeat follows a body that runs any number of times, until it leads nowhere new.
func (r *reader) repeat(from worlds, body func(worlds) worlds) outcome {
	for round := 0; len(from) > 0 && r.pastLimit == nil; round++ {
		doubts, functions, links := r.doubts, len(r.functions), len(r.links)
		next := r.union(from, r.jumping(func() worlds { return body(from) }))
		if round >= 2 && len(next) > 0 {
			next = worlds{blur(next...)}
		}
		if slices.EqualFunc(next, from, (*world).equal) && doubts == r.doubts && functions == len(r.functions) && links == len(r.links) {
			break
		}
		from = next
	}
	return unchanged(from...)
}

func (r *reader) whileLoop(c *syntax.WhileClause, from worlds, in stream) outcome {
	return r.repeat(from, func(from worlds) worlds {
		test := r.list(c.Cond, from, in)
		if c.Until {
			test.ok, test.failed = test.failed, test.ok
		}
		return r.union(test.failed, r.body(test.ok, from, c.Do, in).all())
	})
}

func (r *reader) forLoop(c *syntax.ForClause, w *world, in stream) outcome {
	over, hasItems := c.Loop.(*syntax.WordIter)
	if !hasItems {
		return r.repeat(worlds{w}, func(from worlds) worlds {
			r.substitutions(c.Loop, from...)
			return r.list(c.Do, from, in).all()
		})
	}
	items, _ := r.lookUp(w, "@")
	if over.InPos.IsValid() {
		items = r.fields(w, over.Items...)
	}
	if len(items) == 0 || c.Select || len(items)*r.repeats > mostRepeats {
		items = []word{unknown}
	}
	defer func(outer int) { r.repeats = outer }(r.repeats)
	r.repeats *= len(items)
	overItems := func(from worlds) worlds {
		var ends worlds // Any pass may be the last.
		for _, item := range items {
			item.splits, item.mayBeEmpty = false, false
			from = from.each(func(w *world) *world { return r.assign(w, over.Name.Value, item) })
			from = r.jumping(func() worlds { return r.list(c.Do, from, in).all() })
			if len(r.jumps) > 0 {
				ends = r.union(ends, from)
			}
		}
		return r.union(ends, from)
	}
	if slices.ContainsFunc(items, func(item word) bool { return !item.certain() }) {
		return r.repeat(worlds{w}, overItems)
	}
	return unchanged(overItems(worlds{w})...)
}
