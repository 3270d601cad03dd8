package report

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/dogwood-cli/dogwood/internal/replay"
)

// replayRows limits the rows in each table, so that a browser can still open the page.
const replayRows = 200

var replayClasses = map[replay.Kind]string{
	replay.Unchanged: "ok", replay.NewlyAllowed: "error", replay.NewlyDenied: "refused", replay.Changed: "model", replay.Inconclusive: "held",
}

// ReplayHTML writes a replay as one page: the changes by cause, or every step of one trace or session.
func ReplayHTML(p *Printer, result *replay.Result) error {
	sum, tables := result.Summary, replayTables(result)
	intro := fmt.Sprintf("%s in %s decided again.", Count(sum.Calls, "call"), Count(sum.Sessions, "session"))
	if len(tables) == 0 {
		intro += " None would end otherwise."
	}
	return writePage(p, "Replay",
		h.H1(g.Text("Replay")),
		h.P(g.Text(intro)),
		h.Div(h.Class("figures"),
			markedCount(sum.NewlyAllowed, replayClasses[replay.NewlyAllowed], "newly allowed"),
			markedCount(sum.NewlyDenied, replayClasses[replay.NewlyDenied], "newly denied"),
			markedCount(sum.Changed, replayClasses[replay.Changed], "changed"),
			markedCount(sum.Inconclusive, replayClasses[replay.Inconclusive], "inconclusive"),
			figure(sum.Unchanged, "unchanged"),
			figure(sum.UsersAffected, "users affected"),
		),
		tables,
	)
}

func replayTables(result *replay.Result) (tables g.Group) {
	if result.Steps != nil {
		return g.Group{h.Section(h.Class("calls"),
			h.H2(h.B(g.Text("every call"))),
			h.P(g.Text(Count(len(result.Steps), "call"))),
			g.Map(result.Steps, func(c *replay.Change) g.Node {
				return replayRow(c, h.Br(), h.Span(h.Class("kind"), g.Text(kindName(c.Change))))
			}),
		)}
	}
	for _, group := range groupChanges(result.Changes, changeCause) {
		shown := group.changes[:min(len(group.changes), replayRows)]
		tables = append(tables, h.Section(h.Class("calls "+replayClasses[group.kind]),
			h.H2(h.B(g.Text(kindName(group.kind))), g.Text(" "), clipped(group.cause, 400)),
			h.P(g.Text(group.size())),
			g.Map(shown, func(c *replay.Change) g.Node { return replayRow(c) }),
			omittedRows(len(group.changes)-len(shown)),
		))
	}
	return tables
}

func replayRow(c *replay.Change, underTime ...g.Node) g.Node {
	when := h.Small(clipped(changePlace(c), 200))
	if c.Timestamp != 0 {
		when = h.Time(g.Text(auditTime(c.Timestamp)))
	}
	now := outcomeWords(c.After)
	if c.After.Decision == "unknown" {
		now += ", because " + c.After.Message
	}
	return h.Details(h.Class(replayClasses[c.Change]),
		h.Summary(h.Class("call"),
			h.Span(when, g.Group(underTime)),
			h.Span(h.Span(h.Class("name"), clipped(c.ToolName, 140)), g.If(c.UserID != "", g.Group{h.Br(), h.Small(g.Text("user "), clipped(c.UserID, 200))})),
			h.Span(h.Code(multiline(c.Arguments)), h.Small(g.Text(changeNote(c)))),
		),
		h.Dl(definitions(labelledTexts(
			"then", outcomeWords(c.Before), "now", now, "note", changeReason(c), "where", changePlace(c), "session", c.SessionID, "call id", c.CallID,
		))),
	)
}
