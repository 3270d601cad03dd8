// Package output decides what a model and the audit log get to see of a call:
// it masks sensitive fields and content, scans for prompt injection, and cuts
// results down to size.
//
// It works on JSON text, so key order and the digits of numbers survive, and
// it returns its input untouched when there is nothing to change.
package output

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Mask stands for a value that is hidden whole.
const Mask = hidden

// HoldsMask reports whether a text looks as if part of it has been masked.
func HoldsMask(text string) bool { return strings.Contains(text, hidden) }

// HoldsWholeMask is HoldsMask for exactly three stars in a row. It passes over
// what `keep` leaves readable, and most of what tools mask by themselves: ****4242.
func HoldsWholeMask(text string) bool {
	for {
		_, rest, found := strings.Cut(text, hidden)
		if !found || !strings.HasPrefix(rest, "*") {
			return found
		}
		text = strings.TrimLeft(rest, "*")
	}
}

// Patterns names the built-in content patterns.
var Patterns = []string{"card", "cn_id", "us_ssn", "secret", "phone", "email"}

// DefaultRedact names the patterns that apply unless a contract chooses.
var DefaultRedact = Patterns[:4:4]

// Field is a sensitive field.
type Field struct {
	// Path with one element matches that name at any depth. A longer one
	// matches from the root, through lists.
	Path []string
	// KeepStart and KeepEnd are how many characters stay readable.
	KeepStart, KeepEnd int
}

// Config is one tool's output settings.
type Config struct {
	Fields    []Field
	Redact    []string // of Patterns
	Custom    []*regexp.Regexp
	Injection string // block, warn or off
	MaxTokens int    // 0: no limit
	MaxRows   int    // 0: no limit
	Hint      string // ends the truncation notice
}

// Filter applies one Config. It is safe for concurrent use.
type Filter struct {
	config Config
	fields []field
	kinds  kind    // the content patterns that are on
	redact signals // what may betray one of them
	// blind says that a look at the raw JSON cannot rule out a match.
	blind bool
}

// New prepares a filter. The tables that it needs are shared, and built on
// first use.
func New(config Config) *Filter {
	f := &Filter{config: config, blind: len(config.Custom) > 0}
	for i, name := range Patterns {
		if slices.Contains(config.Redact, name) {
			f.kinds |= 1 << i
		}
	}
	f.redact = signalsOf(f.kinds)
	for _, given := range config.Fields {
		if len(given.Path) == 0 {
			continue
		}
		field := newField(given)
		f.fields = append(f.fields, field)
		f.blind = f.blind || strings.ContainsAny(field.name, `"\`)
	}
	return f
}

// Shaped is a result after masks and the injection scan.
type Shaped struct {
	// Masked is the whole result, not yet truncated.
	Masked jsonvalue.Raw
	// Injection names what the scan found, if anything, and never quotes the
	// result. The caller blocks or warns.
	Injection string
}

// Result masks and scans a tool's result. It fails on invalid JSON, duplicate
// keys and deep nesting, with an error that quotes nothing from the result.
func (f *Filter) Result(result jsonvalue.Raw, secrets Secrets) (Shaped, error) {
	if err := validate(result); err != nil {
		return Shaped{}, err
	}
	glance := masker{Filter: f, known: secrets, scan: f.config.Injection != "off"}
	if !glance.concerns(borrow(result)) {
		return Shaped{Masked: result}, nil
	}
	// Only this copy escapes to the heap.
	m, text := glance, string(result)
	m.envelope = readEnvelope(text)
	if masked := m.twice(text, m.document); masked != text {
		result = jsonvalue.Raw(masked)
	}
	return Shaped{Masked: result, Injection: m.injection}, nil
}

// Learn returns the secrets with those added that the masks hide in each
// document. Documents that are shown together are masked with it, so that what
// one of them hides is not left standing in another.
func (f *Filter) Learn(secrets Secrets, documents ...jsonvalue.Raw) Secrets {
	var found Secrets
	for _, document := range documents {
		if glance := (masker{Filter: f}); !glance.concerns(borrow(document)) || validate(document) != nil {
			continue
		}
		text := string(document)
		m := masker{Filter: f, envelope: readEnvelope(text), found: found}
		m.document(text)
		found = m.found
	}
	return found.and(secrets)
}

// MaskArguments masks a call's arguments for the record. The paths, such as
// items.0.card, name every value that changed; where a key changed they name
// its object, and "" is the root. Text that is not JSON is hidden whole.
func (f *Filter) MaskArguments(args jsonvalue.Raw) (masked jsonvalue.Raw, paths []string, secrets Secrets) {
	return f.MaskArgumentsKnowing(args, Secrets{})
}

// MaskArgumentsKnowing is MaskArguments that also hides echoes of known secrets,
// and returns those with the rest.
func (f *Filter) MaskArgumentsKnowing(args jsonvalue.Raw, known Secrets) (masked jsonvalue.Raw, paths []string, secrets Secrets) {
	if glance := (masker{Filter: f, known: known}); !glance.concerns(borrow(args)) {
		return args, nil, known
	}
	m, text := masker{Filter: f, known: known, listPaths: true}, string(args)
	if !wellFormed(text) {
		return jsonvalue.Quote(hidden), []string{""}, known
	}
	if changed := m.twice(text, m.document); changed != text {
		args = jsonvalue.Raw(changed)
	}
	return args, m.paths, m.found.and(known)
}

// MayName is false only if a key is not that of a sensitive field.
func (f *Filter) MayName(key string) bool {
	return slices.ContainsFunc(f.fields, func(field field) bool {
		return strings.EqualFold(key, field.path[len(field.path)-1]) || strings.EqualFold(key, field.dotted)
	})
}

// Wording masks Dogwood's own words, or a contract's. In those, what follows a
// field's name is not its value: "Give a pin: ask the doctor for it."
func (f *Filter) Wording(text string, secrets Secrets) string {
	unlabelled := *f
	unlabelled.fields = nil
	return unlabelled.Text(text, secrets)
}

// Text masks an error's text or a prompt.
func (f *Filter) Text(text string, secrets Secrets) string {
	m := masker{Filter: f, known: secrets}
	return m.twice(text, m.text)
}
