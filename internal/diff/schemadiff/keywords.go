package schemadiff

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

func (w *walk) facets(path string, was, is *facets) {
	if len(was.unions)+len(is.unions) == 1 {
		w.oneSidedUnion(path, was, is)
		return
	}
	if before, after := was.gather(annotations), is.gather(annotations); !slices.Equal(before, after) {
		w.add(path, Reworded, "is described differently")
		w.last().Was, w.last().Is = strings.Join(before, "\n"), strings.Join(after, "\n")
	}
	w.types(path, was, is)
	// A keyword says nothing of a type that one side refuses altogether.
	shared := was.types & is.types
	if shared&jsonvalue.NumberType != 0 {
		w.numbers(path, was, is)
	}
	if shared&jsonvalue.StringType != 0 {
		w.sizes(path, was, is, "Length", func(s *jsonschema.Schema) (least, most *int) { return s.MinLength, s.MaxLength })
		w.demands(path, was.gather(textDemands), is.gather(textDemands))
	}
	if shared&jsonvalue.ArrayType != 0 {
		w.arrays(path, was, is)
	}
	if shared&jsonvalue.ObjectType != 0 {
		w.objects(path, was, is)
	}
	w.unions(path, was.unions, is.unions)
	w.clauses(path, was.others, is.others)
}

func annotations(s *jsonschema.Schema) []string {
	texts := []string{s.Title, s.Description}
	for _, example := range s.Examples {
		texts = append(texts, string(jsonvalue.Canonical(example)))
	}
	if s.Deprecated {
		texts = append(texts, "deprecated")
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func textDemands(s *jsonschema.Schema) (demands []string) {
	if s.Pattern != nil {
		demands = append(demands, "match "+s.Pattern.String())
	}
	if s.Format != nil {
		demands = append(demands, "have the format "+s.Format.Name)
	}
	return demands
}

func (w *walk) types(path string, was, is *facets) {
	if was.values != nil && is.values != nil {
		before, after := jsonvalue.Keys(was.values), jsonvalue.Keys(is.values)
		if removed := Without(before, after); len(removed) > 0 {
			w.add(path, Narrower, "can no longer be "+some(removed))
		}
		if added := Without(after, before); len(added) > 0 {
			w.add(path, Wider, "can now be "+some(added))
		}
		return
	}
	if is.values != nil {
		w.add(path, Narrower, "can now only be "+some(jsonvalue.Keys(is.values)))
	} else if was.values != nil {
		w.add(path, Wider, "is no longer held to "+some(jsonvalue.Keys(was.values)))
	}
	switch lost, gained := was.types&^is.types != 0, is.types&^was.types != 0; {
	case lost && gained:
		w.add(path, Unknown, fmt.Sprintf("changed from %s to %s", was.types, is.types))
	case lost:
		w.add(path, Narrower, fmt.Sprintf("narrowed from %s to %s", was.types, is.types))
	case gained:
		w.add(path, Wider, fmt.Sprintf("widened from %s to %s", was.types, is.types))
	}
}

// demands compares conditions, each of which follows "must".
func (w *walk) demands(path string, was, is []string) {
	for _, demand := range Without(is, was) {
		w.add(path, Narrower, "must now "+clip(demand))
	}
	for _, demand := range Without(was, is) {
		w.add(path, Wider, "need no longer "+clip(demand))
	}
}

// bound is one end of a range. Its value is nil if the range has no such end.
type bound struct {
	value     *big.Rat
	exclusive bool
}

// Which end of a range a bound is.
const (
	lower = 1
	upper = -1
)

// tighter is positive if b admits less than other, and negative if more.
func (b bound) tighter(other bound, end int) int {
	flag := map[bool]int{true: 1}
	if b.value == nil || other.value == nil {
		return flag[b.value != nil] - flag[other.value != nil]
	} else if order := b.value.Cmp(other.value); order != 0 {
		return order * end
	}
	return flag[b.exclusive] - flag[other.exclusive]
}

func (b bound) String() string {
	if b.value == nil {
		return "none"
	} else if b.exclusive {
		return showNumber(b.value) + " (exclusive)"
	}
	return showNumber(b.value)
}

func showNumber(n *big.Rat) string { return decimal.NewFromBigRat(n, 2*jsonvalue.MaxNumber).String() }

func (w *walk) bound(path, keyword string, end int, was, is *facets, of func(*jsonschema.Schema) []bound) {
	tightest := func(f *facets) (best bound) {
		for _, s := range f.schemas {
			for _, b := range of(s) {
				if b.tighter(best, end) > 0 {
					best = b
				}
			}
		}
		return best
	}
	before, after := tightest(was), tightest(is)
	if order := after.tighter(before, end); order != 0 {
		w.add(path, map[bool]Effect{true: Narrower, false: Wider}[order > 0], fmt.Sprintf("changed its %s from %s to %s", keyword, before, after))
	}
}

func (w *walk) numbers(path string, was, is *facets) {
	w.bound(path, "minimum", lower, was, is, func(s *jsonschema.Schema) []bound { return []bound{{s.Minimum, false}, {s.ExclusiveMinimum, true}} })
	w.bound(path, "maximum", upper, was, is, func(s *jsonschema.Schema) []bound { return []bound{{s.Maximum, false}, {s.ExclusiveMaximum, true}} })
	// unimplied returns the steps of a that do not follow from one of b.
	unimplied := func(a, b *facets) []string {
		return a.gather(func(s *jsonschema.Schema) []string {
			if s.MultipleOf == nil || slices.ContainsFunc(b.schemas, func(other *jsonschema.Schema) bool {
				return other.MultipleOf != nil && new(big.Rat).Quo(other.MultipleOf, s.MultipleOf).IsInt()
			}) {
				return nil
			}
			return []string{"be a multiple of " + showNumber(s.MultipleOf)}
		})
	}
	w.demands(path, unimplied(was, is), unimplied(is, was))
}

// sizes compares minLength and maxLength, or their like.
func (w *walk) sizes(path string, was, is *facets, noun string, of func(*jsonschema.Schema) (least, most *int)) {
	w.bound(path, "min"+noun, lower, was, is, func(s *jsonschema.Schema) []bound {
		if least, _ := of(s); least != nil && *least > 0 {
			return []bound{{value: big.NewRat(int64(*least), 1)}}
		}
		return nil
	})
	w.bound(path, "max"+noun, upper, was, is, func(s *jsonschema.Schema) []bound {
		if _, most := of(s); most != nil {
			return []bound{{value: big.NewRat(int64(*most), 1)}}
		}
		return nil
	})
}

// Without returns the items of a that b lacks, sorted and without repeats.
func Without(a, b []string) []string {
	a, b = slices.Compact(slices.Sorted(slices.Values(a))), slices.Sorted(slices.Values(b))
	return slices.DeleteFunc(a, func(item string) bool { _, found := slices.BinarySearch(b, item); return found })
}

func some(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	return clip(strings.Join(values, ", "))
}

func clip(text string) string { return wording.Clip(text, 100) }
