package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/output"
)

func (p pair) sensitiveFields() {
	was, is := p.old.Masking.Fields, p.new.Masking.Fields
	for _, field := range was {
		name := strings.Join(field.Path, ".")
		// Where several entries name a field, any of them may be the one that applies.
		for _, other := range is {
			if masks(other, field) && !revealsNoMore(was, is, field, other) {
				p.showing(spell(field), spell(other)).add(maskRemoved,
					fmt.Sprintf("%s now keeps %d and %d characters readable", name, other.KeepStart, other.KeepEnd), spell(field), spell(other))
			}
		}
		if !slices.ContainsFunc(is, func(other output.Field) bool { return masks(other, field) }) {
			p.showing(spell(field), "").add(maskRemoved, name+" is no longer masked", spell(field))
		}
	}
	for _, field := range is {
		if !slices.ContainsFunc(was, func(other output.Field) bool { return masks(other, field) && keepsNoMore(other, field) }) {
			p.showing("", spell(field)).add(maskAdded, "more of "+strings.Join(field.Path, ".")+" is now masked", spell(field))
		}
	}
}

func spell(field output.Field) string {
	if field.KeepStart+field.KeepEnd == 0 {
		return strings.Join(field.Path, ".")
	}
	return fmt.Sprintf("%s, keep: [%d, %d]", strings.Join(field.Path, "."), field.KeepStart, field.KeepEnd)
}

// masks reports whether an entry matches wherever a field does.
func masks(entry, field output.Field) bool {
	return slices.EqualFunc(entry.Path, field.Path, strings.EqualFold) ||
		len(entry.Path) == 1 && strings.EqualFold(entry.Path[0], field.Path[len(field.Path)-1])
}

func keepsNoMore(a, b output.Field) bool { return a.KeepStart <= b.KeepStart && a.KeepEnd <= b.KeepEnd }

// revealsNoMore reports whether a mask entry leaves no more of a field readable than before. That holds if it keeps
// no more characters than the field's entry, or if both entries are on both sides.
func revealsNoMore(was, is []output.Field, field, entry output.Field) bool {
	among := func(fields []output.Field, f output.Field) bool {
		return slices.ContainsFunc(fields, func(other output.Field) bool { return spell(other) == spell(f) })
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

// scans compares what is looked for in a result's text.
func (p pair) scans() {
	was, is := p.old.Masking, p.new.Masking
	p.members("redact", patterns(was), patterns(is), maskAdded, "the pattern %s is now redacted", maskRemoved, "the pattern %s is no longer redacted")
	order, r := []string{"off", "warn", "block"}, maskAdded
	switch {
	case was.Injection == is.Injection:
		return
	case slices.Index(order, is.Injection) < slices.Index(order, was.Injection):
		r = maskRemoved
	case is.Injection == "block":
		r = checkAdded
	}
	p.changed(r, "the injection scan", was.Injection, is.Injection)
}
