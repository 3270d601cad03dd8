package output

import (
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// View is a result with a filter's masks applied.
type View struct {
	// Document is the masked result, not yet truncated. It is the real one if nothing was hidden.
	*Document
	// Injection names what the scan found, if anything, and never quotes the
	// result. The caller blocks or warns.
	Injection string
	// Secrets holds the values that were hidden, together with those that were passed to Mask.
	Secrets Secrets

	real   *Document
	filter *Filter
}

// Mask masks a result and scans it for injections. It also hides echoes of the known secrets.
// A value that is hidden in one part of the result is hidden in all of them.
func (f *Filter) Mask(d *Document, known Secrets) View {
	view := View{Document: d, Secrets: known, real: d, filter: f}
	glance := masker{Filter: f, known: known, scan: f.config.Injection != "off"}
	if !glance.needsWork(borrow(d.JSON)) && (d.Parts == nil || !glance.needsWork(borrow(d.Parts))) {
		return view
	}
	m := glance // Only this copy escapes to the heap.
	var result, parts string
	m.twice(func() {
		if result = m.result(d); d.Parts != nil {
			parts = m.json(section{json: borrow(d.Parts), isParts: true})
		}
	})
	view.Document = d.with(result, parts)
	view.Injection, view.Secrets = m.injection, m.found.union(known)
	return view
}

func (m *masker) result(d *Document) string {
	if text, isText := d.Text(); !isText {
		return m.json(section{json: borrow(d.JSON)})
	} else if masked := m.text(text, ""); masked != text {
		return quote(masked)
	}
	return borrow(d.JSON)
}

// with returns a document with the given texts. It returns d itself if they are unchanged.
func (d *Document) with(result, parts string) *Document {
	if result == borrow(d.JSON) && parts == borrow(d.Parts) {
		return d
	}
	changed := &Document{JSON: jsonvalue.Raw(result)}
	if d.Parts != nil {
		changed.Parts = jsonvalue.Raw(parts)
	}
	return changed
}

// MaskValue masks a value that is already parsed, and returns the places as View.Hidden does.
func (f *Filter) MaskValue(value any, known Secrets) (masked any, hidden jsonvalue.Places) {
	text := jsonvalue.Encode(value)
	changed, _ := f.maskJSON(text, known)
	if borrow(changed) == borrow(text) {
		return value, nil
	}
	masked, _ = jsonvalue.Parse(changed)
	return masked, jsonvalue.Differences(value, masked)
}

// maskJSON masks a JSON text without scanning it for injections. It also returns the known secrets together with those that it hid.
func (f *Filter) maskJSON(text jsonvalue.Raw, known Secrets) (jsonvalue.Raw, Secrets) {
	if glance := (masker{Filter: f, known: known}); !glance.needsWork(borrow(text)) {
		return text, known
	}
	m := masker{Filter: f, known: known}
	var masked string
	m.twice(func() { masked = m.json(section{json: borrow(text)}) })
	if masked != borrow(text) {
		text = jsonvalue.Raw(masked)
	}
	return text, m.found.union(known)
}
