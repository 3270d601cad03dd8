package schemadiff

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func (w *walk) unions(path string, was, is []union) {
	if len(was) == 1 && len(is) == 1 {
		w.union(path, was[0], is[0])
	} else if removed, added := pairUp(w, was, is, func(trial *walk, was, is union) { trial.union(path, was, is) }); len(removed)+len(added) > 0 {
		w.add(path, Unknown, "has other alternatives in anyOf or oneOf")
	}
}

func (w *walk) union(path string, was, is union) {
	removed, added := pairUp(w, was.branches, is.branches, func(trial *walk, was, is *jsonschema.Schema) { trial.compare(path, all{was}, all{is}) })
	if len(removed)+len(added) == 0 && was.exclusive == is.exclusive {
		return
	}
	if !was.inclusive() || !is.inclusive() {
		// A value that fits one more branch of a oneOf is refused, so wider may be narrower.
		w.add(path, Unknown, "has other alternatives in oneOf, which may overlap")
		return
	}
	for _, old := range removed {
		at := slices.IndexFunc(added, func(branch *jsonschema.Schema) bool { return !disjoint(old, branch) })
		if at < 0 {
			w.add(path, Narrower, "lost an alternative")
			continue
		}
		w.compare(path, all{old}, all{added[at]})
		added = slices.Delete(added, at, at+1)
	}
	if len(added) > 0 {
		w.add(path, Wider, "gained an alternative")
	}
}

// inclusive reports whether the union accepts whatever any branch does.
func (u union) inclusive() bool {
	for i, branch := range u.branches {
		if u.exclusive && slices.ContainsFunc(u.branches[:i], func(other *jsonschema.Schema) bool { return !disjoint(branch, other) }) {
			return false
		}
	}
	return true
}

// disjoint reports whether no value fits both schemas, as far as their types,
// their listed values or a property that both require can tell.
func disjoint(a, b *jsonschema.Schema) bool {
	apart := func(a, b *facets) bool {
		return a.types&b.types == 0 || a.values != nil && b.values != nil &&
			len(Without(jsonvalue.Keys(a.values), jsonvalue.Keys(b.values))) == len(a.values)
	}
	left, right := facetsOf(all{a}), facetsOf(all{b})
	required := func(s *jsonschema.Schema) []string { return s.Required }
	return apart(left, right) || left.types&right.types == jsonvalue.ObjectType && slices.ContainsFunc(left.gather(required), func(name string) bool {
		return slices.Contains(right.gather(required), name) && apart(facetsOf(left.property(name)), facetsOf(right.property(name)))
	})
}

// oneSidedUnion compares a plain schema with each branch of a union that replaced it, or that it replaced.
func (w *walk) oneSidedUnion(path string, was, is *facets) {
	gained := len(is.unions) == 1
	with := map[bool]*facets{true: is, false: was}[gained]
	for _, branch := range with.unions[0].branches {
		if *w.steps++; *w.steps > maxSteps || slices.Contains(with.schemas, branch) || !with.unions[0].inclusive() {
			break
		}
		one := with.choosing(branch)
		if gained {
			if trial := w.try(func(trial *walk) { trial.facets(path, was, one) }); trial.only(Wider, Added) {
				w.adopt(trial)
				w.add(path, Wider, "gained alternatives")
				return
			}
		} else if trial := w.try(func(trial *walk) { trial.facets(path, one, is) }); trial.only(Narrower) {
			w.adopt(trial)
			w.add(path, Narrower, "lost alternatives")
			return
		}
	}
	w.add(path, Unknown, map[bool]string{true: "must now fit one of several alternatives", false: "no longer has its alternatives"}[gained])
}

// choosing is the facets with one branch in place of their only union.
func (f *facets) choosing(branch *jsonschema.Schema) *facets {
	one := *f
	one.schemas, one.others, one.values, one.unions = slices.Clone(f.schemas), slices.Clone(f.others), maps.Clone(f.values), nil
	one.include(branch, false)
	return &one
}

// clauses reports any difference in keywords whose direction is not worked out.
func (w *walk) clauses(path string, was, is []clause) {
	removed, added := pairUp(w, was, is, func(trial *walk, was, is clause) {
		if was.keyword != is.keyword {
			trial.add(path, Unknown, "")
			return
		}
		for i := range was.schemas {
			trial.compare(path, was.schemas[i], is.schemas[i])
		}
	})
	for _, c := range slices.Concat(removed, added) {
		w.add(path, Unknown, "changed its "+clip(c.keyword)+", in a way that cannot be classified")
	}
}
