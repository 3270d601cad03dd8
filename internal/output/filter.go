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
)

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
	Hint      string // text to append to the truncation notice
}

// Filter applies one Config. It is safe for concurrent use.
type Filter struct {
	config Config
	fields []field
	kinds  kind    // the content patterns that are on
	redact signals // the signals that those patterns need in order to match
	// searchAll means that no text can be skipped for its lack of signals. Custom patterns need this, because they have none.
	searchAll bool
	records   *Filter
}

// New prepares a filter. The tables that it needs are shared, and built on
// first use.
func New(config Config) *Filter {
	f := &Filter{config: config, searchAll: len(config.Custom) > 0}
	for i, name := range Patterns {
		if slices.Contains(config.Redact, name) {
			f.kinds |= 1 << i
		}
	}
	if f.kinds&secret != 0 {
		f.kinds |= webToken
	}
	f.redact = signalsOf(f.kinds)
	for _, given := range config.Fields {
		if len(given.Path) == 0 {
			continue
		}
		f.fields = append(f.fields, newField(given))
	}
	f.records = f
	if slices.ContainsFunc(DefaultRedact, func(name string) bool { return !slices.Contains(config.Redact, name) }) {
		config.Redact = slices.Concat(config.Redact, DefaultRedact)
		f.records = New(config)
	}
	return f
}

// ForRecords returns the filter for records and logs.
// A contract can turn off default patterns for what the model sees, but records always get at least the default patterns.
func (f *Filter) ForRecords() *Filter { return f.records }

// Wording masks a message that Dogwood or a contract wrote.
// Unlike Text, it does not treat the words after a field's name as that field's value, as in "Give a pin: ask the doctor for it."
func (f *Filter) Wording(text string, secrets Secrets) string {
	unlabelled := *f
	unlabelled.fields = nil
	return unlabelled.Text(text, secrets)
}

// Text masks an error's text or a prompt.
func (f *Filter) Text(text string, secrets Secrets) string {
	m := masker{Filter: f, known: secrets}
	var masked string
	m.twice(func() { masked = m.text(text, "") })
	return masked
}
