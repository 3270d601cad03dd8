package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func (p pair) description() {
	if p.was.Description != p.is.Description {
		p.add(Behaviour, "the description changed", p.was.Description, p.is.Description)
	}
}

func (p pair) fallback() {
	if p.was.Fallback != p.is.Fallback {
		p.add(Behaviour, "the fallback changed", p.was.Fallback, p.is.Fallback)
	}
}

// errorWhen is a check, since only a call that succeeds leaves facts and counts as called.
func (p pair) errorWhen() { p.guard("error_when", meaning(p.was.ErrorWhen), meaning(p.is.ErrorWhen)) }

func (p pair) sensitiveFields() {
	was, is := p.was.Masking.Fields, p.is.Masking.Fields
	for _, field := range was {
		name := strings.Join(field.Path, ".")
		sameName := func(other output.Field) bool { return slices.EqualFunc(field.Path, other.Path, strings.EqualFold) }
		// Where several entries name a field, any of them may be the one that applies.
		for _, other := range is {
			if masks(other, field) && !shownBy(was, is, field, other) {
				p.add(Widening, fmt.Sprintf("%s now keeps %d and %d characters readable", name, other.KeepStart, other.KeepEnd))
			}
		}
		if !slices.ContainsFunc(is, func(other output.Field) bool { return masks(other, field) }) {
			p.add(Widening, name+" is no longer masked")
		} else if !slices.ContainsFunc(is, sameName) {
			p.add(Safe, name+" is now masked by its bare name")
		}
	}
	for _, field := range is {
		if !slices.ContainsFunc(was, func(other output.Field) bool { return masks(other, field) && keepsNoMore(other, field) }) {
			p.restraining(true).add(Behaviour, "more of "+strings.Join(field.Path, ".")+" is now masked", field)
		}
	}
	p.maskedFacts(changedFields(was, is), nil)
}

// masks reports whether an entry matches wherever a field does.
func masks(entry, field output.Field) bool {
	return slices.EqualFunc(entry.Path, field.Path, strings.EqualFold) ||
		len(entry.Path) == 1 && strings.EqualFold(entry.Path[0], field.Path[len(field.Path)-1])
}

func keepsNoMore(a, b output.Field) bool { return a.KeepStart <= b.KeepStart && a.KeepEnd <= b.KeepEnd }

// shownBy reports whether an entry leaves no more of a field readable than before:
// it keeps no more, or both were there and still are.
func shownBy(was, is []output.Field, field, entry output.Field) bool {
	among := func(fields []output.Field, f output.Field) bool {
		return slices.ContainsFunc(fields, func(other output.Field) bool { return fmt.Sprint(other) == fmt.Sprint(f) })
	}
	return keepsNoMore(entry, field) || among(was, entry) && among(is, field)
}

func patterns(config output.Config) []string {
	names := slices.Clone(config.Redact)
	for _, custom := range config.Custom {
		names = append(names, custom.String())
	}
	return names
}

func (p pair) shaping() {
	was, is := p.was.Masking, p.is.Masking
	added, removed := without(patterns(is), patterns(was)), without(patterns(was), patterns(is))
	p.restraining(true).each(added, Behaviour, "the pattern %s is now redacted")
	p.each(removed, Widening, "the pattern %s is no longer redacted")
	p.maskedFacts(nil, slices.Concat(removed, added))

	order := []string{"off", "warn", "block"}
	message := fmt.Sprintf("the injection scan changed from %s to %s", was.Injection, is.Injection)
	switch {
	case was.Injection == is.Injection:
	case slices.Index(order, is.Injection) < slices.Index(order, was.Injection):
		p.add(Widening, message)
	case is.Injection == "block":
		p.add(Breaking, message)
	default:
		p.restraining(true).add(Behaviour, message)
	}
	if was.MaxTokens != is.MaxTokens || was.MaxRows != is.MaxRows || was.Hint != is.Hint {
		p.add(Behaviour, "results are truncated differently", was.MaxTokens, was.MaxRows, was.Hint, is.MaxTokens, is.MaxRows, is.Hint)
	}
}

func (p pair) upstream() {
	was, is := p.was.Upstream, p.is.Upstream
	was.Pos, is.Pos, was.Query, is.Query = source.Position{}, source.Position{}, asSet(was.Query), asSet(is.Query)
	switch {
	case fmt.Sprint(was) == fmt.Sprint(is):
	case was.Name == "":
		p.add(Safe, "it now has an upstream", is)
	case is.Name == "":
		p.add(Breaking, "it no longer has an upstream", was)
	case (was.Encoding != is.Encoding || !maps.Equal(was.QueryStyles, is.QueryStyles)) && was.Name == is.Name && was.Path == is.Path:
		p.add(Breaking, "its requests now have another encoding", was, is)
	default:
		// What was reviewed as one operation may now be another.
		p.add(Breaking, "calls now go to another upstream or operation", was, is)
	}
}

// operational reports a key that decides no call.
func (p pair) operational() { p.unclassified(p.was.Node.Get(p.kind), p.is.Node.Get(p.kind)) }

func (s subject) unclassified(was, is *source.Node) {
	if !jsonvalue.Equal(was.Value(), is.Value()) {
		s.add(Safe, s.kind+" changed", canonical(was), canonical(is))
	}
}

func canonical(n *source.Node) string { return string(jsonvalue.Canonical(n.Value())) }
