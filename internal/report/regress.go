package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

const recordAgain = "run dogwood regress --record --only-stale, and commit the cassettes"

// Regress is the view of a run of the question set.
func Regress(result *regress.Result) View {
	return View{
		Data:     result,
		Text:     func(p *Printer) { regressText(p, result) },
		Sections: func() []Section { return regressSections(result) },
	}
}

// RegressProgress shows, on a terminal, how many questions are done. finish removes the bar.
func RegressProgress(w io.Writer) (progress func(done, total int), finish func()) {
	if !IsTerminal(w) {
		return nil, func() {}
	}
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("asking"),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	// A failure to draw the bar must not stop the command.
	return func(done, total int) {
		bar.ChangeMax(total)
		_ = bar.Set(done)
	}, func() { _ = bar.Finish() }
}

func regressText(p *Printer, result *regress.Result) {
	for _, v := range result.Questions {
		if v.Status != regress.Pass && !v.Known {
			regressVerdict(p, result, &v)
		}
	}
	for _, warning := range result.Warnings {
		p.Linef("%s %s", p.paint(caution, "warning:"), Safe(warning))
	}
	if len(result.Confusions) > 0 {
		rows := [][]string{{"model", "expected", "called instead", "runs"}}
		for _, c := range result.Confusions {
			rows = append(rows, []string{c.Model, cmp.Or(c.Expected, "(no tool)"), cmp.Or(c.Got, "(no tool)"), strconv.Itoa(c.Count)})
		}
		regressTable(p, rows)
	}
	regressTable(p, regressModels(result))
	if len(result.Routes) > 0 {
		regressTable(p, regressRoutes(result))
	}
	if len(result.Uncovered) > 0 {
		p.Linef("no question expects a call of %s", Clip(strings.Join(result.Uncovered, ", "), 600))
	}
	if result.Summary.Stale > 0 {
		p.Linef("to refresh what is stale, %s", recordAgain)
	}
	if result.Summary.Known > 0 {
		p.Linef("--no-baseline shows the failures that %s accepts", regress.BaselineFile)
	}
	p.verdictLine(result.OK(), regressSummary(result))
}

func regressVerdict(p *Printer, result *regress.Result, v *regress.Verdict) {
	title := regressName(result, v)
	if v.File != "" {
		title = fmt.Sprintf("%s:%d %s", v.File, v.Line, title)
	}
	p.Linef("%s %s", p.paint(bad, strings.ToUpper(v.Status)), Safe(title))
	p.Linef("  %s", Clip(regressMessage(v), 600))
	if v.Status == regress.Fail {
		labelled := func(label string, lines ...string) {
			for _, line := range lines {
				p.Linef("  %s %s", p.paint(faint, fmt.Sprintf("%-9s", label)), Clip(line, 240))
				label = ""
			}
		}
		labelled("asked", v.Ask...)
		labelled("expected", expectedPath(v)...)
		labelled("called", actualPath(v)...)
		if v.Answer != "" {
			labelled("answered", v.Answer)
		}
	}
	p.Linef("")
}

func regressName(result *regress.Result, v *regress.Verdict) string {
	if len(result.Models) > 1 {
		return v.ID + " [" + v.Model + "]"
	}
	return v.ID
}

func regressMessage(v *regress.Verdict) string {
	message := v.Message
	if v.Runs > 1 && v.Status != regress.Stale && message != "" {
		message = fmt.Sprintf("%d of %d runs passed: %s", v.Passes, v.Runs, message)
	}
	if v.Status == regress.Fail && v.Baseline != nil && !v.Known {
		message += fmt.Sprintf(" (worse than the baseline, where %d of %d passed)", v.Baseline.Passes, v.Baseline.Runs)
	}
	return message
}

func expectedPath(v *regress.Verdict) (lines []string) {
	if v.Expected != nil && len(v.Expected) == 0 {
		return []string{"no tool"}
	}
	for _, pattern := range v.Expected {
		lines = append(lines, pattern.String())
	}
	return lines
}

func actualPath(v *regress.Verdict) (lines []string) {
	if len(v.Calls) == 0 {
		return []string{"no tool"}
	}
	for _, call := range v.Calls {
		line := Clip(call.Tool, 64) + " " + Clip(string(call.Args), 140)
		if call.Code != decide.OK {
			line += " (" + string(call.Code) + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func regressModels(result *regress.Result) [][]string {
	rows := [][]string{{"model", "passed", "repaired", "steps", "tokens in", "out", "latency", "cost"}}
	for _, m := range result.Models {
		rows = append(rows, []string{
			m.Name, fmt.Sprintf("%d of %d", m.Passed, m.Passed+m.Failed+m.Stale), fmt.Sprintf("%d of %d", m.Repaired, m.Refused),
			strconv.Itoa(m.Steps), fmt.Sprint(m.InputTokens), fmt.Sprint(m.OutputTokens),
			(time.Duration(m.LatencyMS) * time.Millisecond).String(), regressCost(m.Cost),
		})
	}
	return rows
}

func regressRoutes(result *regress.Result) [][]string {
	head := []string{"tag"}
	for _, m := range result.Models {
		head = append(head, m.Name)
	}
	rows := [][]string{append(head, "cheapest that passes", "cost")}
	for _, route := range result.Routes {
		row := []string{route.Tag}
		for _, m := range result.Models {
			row = append(row, fmt.Sprintf("%d of %d", route.Passed[m.Name], route.Questions))
		}
		rows = append(rows, append(row, cmp.Or(route.Model, "(none)"), regressCost(route.Cost)))
	}
	return rows
}

func regressCost(cost *float64) string {
	if cost == nil {
		return "-"
	}
	return strconv.FormatFloat(*cost, 'f', 6, 64)
}

func regressTable(p *Printer, rows [][]string) {
	grid := textGrid{widths: make([]int, len(rows[0])), right: make([]bool, len(rows[0]))}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Clip(cell, 64)
		}
	}
	grid.measure(rows...)
	p.Linef("%s", p.paint(strong, grid.line(rows[0])))
	for _, row := range rows[1:] {
		p.Linef("%s", grid.line(row))
	}
	p.Linef("")
}

func regressSummary(result *regress.Result) string {
	s, models := result.Summary, len(result.Models)
	asked, known := Count(len(result.Questions)/models, "question"), ""
	if models > 1 {
		asked += " to " + Count(models, "model")
	}
	if s.Known > 0 {
		known = fmt.Sprintf(" (%d as in the baseline)", s.Known)
	}
	return fmt.Sprintf("%s: %d passed, %d failed%s, %d stale", asked, s.Passed, s.Failed, known, s.Stale)
}

func regressSections(result *regress.Result) []Section {
	section := Section{Name: "regress", Summary: regressSummary(result), OK: result.OK()}
	for _, v := range result.Questions {
		c := Case{Name: regressName(result, &v), Rule: "question-" + v.Status, File: v.File, Line: v.Line, Message: regressMessage(&v)}
		switch v.Status {
		case regress.Stale:
			c.Outcome, c.Fix = Failed, recordAgain
		case regress.Fail:
			if v.Expected != nil {
				c.Message += "; expected " + strings.Join(expectedPath(&v), ", ")
			}
			c.Message += "; called " + strings.Join(actualPath(&v), ", ")
			if c.Outcome = Failed; v.Known {
				c.Outcome, c.Rule, c.Message = Noted, "question-known", "as in the baseline: "+c.Message
			}
		}
		section.Cases = append(section.Cases, c)
	}
	for _, warning := range result.Warnings {
		section.Cases = append(section.Cases, Case{Name: "warning", Rule: "question-warning", Outcome: Warned, Message: warning})
	}
	return []Section{section}
}
