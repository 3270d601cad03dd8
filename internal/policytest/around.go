package policytest

import (
	"cmp"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// around adds values for a part of the call on both sides of a literal.
func (l *changeList) around(path []string, text string) {
	tool := l.seed.tool
	switch {
	case path[0] == "now":
		moment, err := source.ParseTime(text)
		for _, offset := range []time.Duration{-time.Millisecond, 0, time.Millisecond} {
			if since, notDuration := source.ParseDuration(text); notDuration == nil {
				moment, err = someMonday.Add(since), nil
			}
			if err == nil {
				l.add(moment.Add(offset).Format(time.RFC3339Nano), path[0])
			}
		}
	case path[0] == "called":
		if l.ws.Versions(text) != nil {
			l.add(text, path[0])
		}
	case path[0] == "labels":
		if _, known := l.ws.Labels[text]; known {
			l.add(text, path[0])
		}
	case path[0] == "result":
		now := jsonvalue.ValueAt(objectIn(l.seed.result()), path[1:])
		for _, kind := range []any{jsonvalue.Number("0"), "", false, true} {
			if now == nil || jsonvalue.TypeName(now) == jsonvalue.TypeName(kind) {
				l.aroundValue(path, kind, text)
			}
		}
	case len(path) < 2:
	case path[0] == "args":
		shape := tool.Input.Shape
		for _, name := range path[1:] {
			if shape = shape.Properties[name]; shape == nil {
				return
			}
		}
		for _, value := range append(valuesAround(shape, text), nil) {
			l.add(value, path...)
		}
	case path[0] == contract.TotalsName:
		if at := slices.IndexFunc(tool.Totals, func(t *contract.Total) bool { return t.Name == path[1] }); at >= 0 {
			for _, value := range numbersAround(text, tool.Totals[at].Type) {
				l.add(value, path[:2]...)
			}
		}
	case path[0] == "facts":
		l.aroundFact(path[1:], text)
	case path[0] == "vars":
		l.aroundValue(path, jsonvalue.ValueAt(l.ws.Settings.Vars, path[1:]), text)
	case path[0] == "user" || path[0] == "tags":
		l.add(cmp.Or(text, "other"), path[:2]...)
		if path[0] == "tags" {
			l.add(nil, path[:2]...)
		}
	}
}

// aroundFact changes a field in a fact of the seed's session, or forgets the fact.
func (l *changeList) aroundFact(path []string, text string) {
	given := l.seed.facts()
	entries, _ := given[path[0]].(jsonvalue.Object)
	if !slices.Contains(l.ws.KeyedFacts, path[0]) {
		l.aroundValue(append([]string{"facts"}, path...), jsonvalue.ValueAt(given, path), text)
	} else {
		for _, key := range jsonvalue.Keys(entries) {
			within := slices.Concat(path[:1], []string{key}, path[1:])
			l.aroundValue(append([]string{"facts"}, within...), jsonvalue.ValueAt(given, within), text)
		}
	}
	if given[path[0]] != nil {
		l.add(nil, "facts", path[0])
	}
}

// aroundValue adds values of the type that a part has now.
func (l *changeList) aroundValue(path []string, now any, text string) {
	switch now := now.(type) {
	case string:
		l.add(cmp.Or(text, "other"), path...)
	case bool:
		l.add(!now, path...)
	case jsonvalue.Number:
		for _, value := range numbersAround(cmp.Or(text, string(now)), expr.TypeInteger) {
			l.add(value, path...)
		}
	}
}
