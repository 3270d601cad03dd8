package report

import "github.com/dogwood-cli/dogwood/internal/replay"

// replayRows bounds each table of the page, which a browser must be able to open.
const replayRows = 200

type replayTable struct {
	Class, Kind, Cause, Size string
	Rows                     []replayRow
	Omitted                  int
}

type replayRow struct {
	*replay.Change
	Class, Kind, Place, Then, Now, Reason, Note string
}

var replayClasses = map[replay.Kind]string{
	replay.Unchanged: "ok", replay.NewlyAllowed: "error", replay.NewlyDenied: "refused", replay.Changed: "model", replay.Inconclusive: "held",
}

// ReplayHTML writes a replay as one page: the changes by cause, or every step of one trace or session.
func ReplayHTML(p *Printer, result *replay.Result) error {
	var tables []replayTable
	if result.Steps != nil {
		tables = append(tables, replayTable{Kind: "every call", Size: Count(len(result.Steps), "call")}.with(result.Steps, len(result.Steps)))
	} else {
		for _, group := range groupChanges(result.Changes, changeCause) {
			table := replayTable{Class: replayClasses[group.kind], Kind: kindName(group.kind), Cause: group.cause, Size: group.size()}
			tables = append(tables, table.with(group.changes, replayRows))
		}
	}
	return auditPage(p, "replay", struct {
		replay.Summary
		Tables []replayTable
	}{result.Summary, tables})
}

func (t replayTable) with(changes []*replay.Change, most int) replayTable {
	t.Omitted = max(0, len(changes)-most)
	for _, c := range changes[:len(changes)-t.Omitted] {
		row := replayRow{
			Change: c, Class: replayClasses[c.Change], Kind: kindName(c.Change), Place: changePlace(c),
			Then: outcomeWords(c.Before), Now: outcomeWords(c.After), Reason: changeReason(c), Note: changeNote(c),
		}
		if c.After.Decision == "unknown" {
			row.Now += ", because " + c.After.Message
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
