package report

import (
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Publish shows the versions that were frozen.
func Publish(publication *workspace.Publication) View {
	return View{Data: publication, Text: func(p *Printer) {
		for _, id := range publication.Published {
			p.Linef("%s %s", p.paint(good, "published"), Safe(id))
		}
		if n := len(publication.Already); n > 0 {
			p.Linef("%s already published", Count(n, "version"))
		}
		if len(publication.Published) > 0 {
			p.Linef("Commit %s.", workspace.LockFile)
		}
	}}
}

// PublishRefused shows the published versions whose edits stopped publish.
func PublishRefused(edited source.Diagnostics) View {
	return View{Data: map[string]any{"published": []string{}, "findings": edited}, Text: func(p *Printer) {
		Diagnostics(p, edited)
		p.Linef("%s", p.paint(bad, "Nothing was published."))
	}}
}
