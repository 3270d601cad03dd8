package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// The entry points in this file are being replaced by Document, View and Arguments.

// HoldsMask reports whether a text looks as if part of it has been masked.
func HoldsMask(text string) bool { return strings.Contains(text, Mask) }

// HoldsWholeMask is HoldsMask for exactly three stars in a row.
func HoldsWholeMask(text string) bool {
	for {
		_, rest, found := strings.Cut(text, Mask)
		if !found || !strings.HasPrefix(rest, "*") {
			return found
		}
		text = strings.TrimLeft(rest, "*")
	}
}

// Shaped is a result after masks and the injection scan.
type Shaped struct {
	Masked    jsonvalue.Raw
	Injection string
}

func parseEnveloped(raw jsonvalue.Raw) (*Document, error) {
	if parts, ok := strings.CutPrefix(borrow(raw), `{"content":[`); ok && jsonvalue.Readable("["+strings.TrimSuffix(parts, "}")) {
		return Parse(jsonvalue.Raw("null"), raw[len(`{"content":`):len(raw)-1])
	}
	return Parse(raw, nil)
}

func (d *Document) enveloped() jsonvalue.Raw {
	if d.Parts == nil {
		return d.JSON
	}
	return jsonvalue.Raw(`{"content":` + string(d.Parts) + `}`)
}

// Result masks and scans a tool's result.
func (f *Filter) Result(result jsonvalue.Raw, secrets Secrets) (Shaped, error) {
	d, err := parseEnveloped(result)
	if err != nil {
		return Shaped{}, err
	}
	view := f.Mask(d, secrets)
	return Shaped{view.enveloped(), view.Injection}, nil
}

// Learn returns the secrets with those added that the masks hide in each document.
func (f *Filter) Learn(secrets Secrets, documents ...jsonvalue.Raw) Secrets {
	for _, document := range documents {
		if d, err := parseEnveloped(document); err == nil {
			secrets = f.Mask(d, secrets).Secrets
		}
	}
	return secrets
}

// Truncate cuts a masked result down to size.
func (f *Filter) Truncate(masked jsonvalue.Raw) (jsonvalue.Raw, string) {
	d, err := parseEnveloped(masked)
	if err != nil {
		return masked, ""
	}
	shown, notice := View{Document: d, filter: f}.Truncate()
	return shown.enveloped(), notice
}

// Summary describes the shape of a result.
func Summary(result jsonvalue.Raw) string { return (&Document{JSON: result}).Summary() }

// MaskArguments masks a call's arguments for the record.
func (f *Filter) MaskArguments(args jsonvalue.Raw) (jsonvalue.Raw, []string, Secrets) {
	return f.MaskArgumentsKnowing(args, Secrets{})
}

// MaskArgumentsKnowing is MaskArguments that also hides echoes of known secrets.
func (f *Filter) MaskArgumentsKnowing(args jsonvalue.Raw, known Secrets) (masked jsonvalue.Raw, paths []string, secrets Secrets) {
	masked, secrets = f.maskJSON(args, known)
	before, _ := jsonvalue.Parse(args)
	after, _ := jsonvalue.Parse(masked)
	for _, path := range jsonvalue.Differences(before, after) {
		paths = append(paths, strings.Join(path, "."))
	}
	return masked, paths, secrets
}

// SecretsIn takes every string and number in well-formed JSON as a secret.
func SecretsIn(value jsonvalue.Raw) Secrets {
	var s Secrets
	s.addAll(string(value), 0)
	return s.and(Secrets{})
}
