package report

import (
	_ "embed"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

//go:embed html_page.css
var pageStyle string

// writePage writes a page that loads nothing and runs no script. Pages are not made
// with html/template, because it makes the linker keep every method in the binary.
func writePage(p *Printer, title string, body ...g.Node) error {
	page := h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			g.Raw(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`),
			h.TitleEl(g.Text(title+" · Dogwood")),
			h.StyleEl(g.Raw(pageStyle)),
		),
		h.Body(body...),
	))
	if err := page.Render(p); err != nil {
		return err
	}
	p.Linef("")
	return p.Flush()
}

// clipped returns a node for text from a user, a model or a tool. The text is escaped and cut to width.
func clipped(text string, width int) g.Node { return g.Text(Clip(text, width)) }

// multiline is like clipped, and keeps line breaks.
func multiline(text string) g.Node {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Clip(line, 20_000)
	}
	return g.Text(strings.Join(lines, "\n"))
}

// figure is a large number above its label.
func figure(value any, label string, attributes ...g.Node) g.Node {
	return h.Div(g.Group(attributes), h.B(g.Textf("%v", value)), g.Text(label))
}

// markedCount is a figure that is coloured by a CSS class, unless the count is zero.
func markedCount(count int, class, label string) g.Node {
	return figure(count, label, g.If(count > 0, h.Class(class)))
}

func definitions(details []labelledText) g.Node {
	return g.Map(details, func(d labelledText) g.Node { return g.Group{h.Dt(g.Text(d.Label)), h.Dd(multiline(d.Text))} })
}

// legend explains the colours of a chart. Each entry's Label is a CSS class.
func legend(entries []labelledText) g.Node {
	return h.Div(h.Class("legend"), g.Map(entries, func(d labelledText) g.Node { return h.Span(h.Class(d.Label), g.Text(d.Text)) }))
}

func axis(class string, labels []string) g.Node {
	return h.Div(h.Class(class), g.Map(labels, func(label string) g.Node { return h.Span(g.Text(label)) }))
}

// barPosition positions a bar, in percent of its track.
func barPosition(left, width float64) g.Node {
	return h.Style(fmt.Sprintf("left: %.2f%%; width: %.2f%%", left, width))
}

func omittedRows(count int) g.Node {
	return g.If(count > 0, h.P(g.Textf("And %d more, with ", count), h.Code(g.Text("--format json")), g.Text(".")))
}
