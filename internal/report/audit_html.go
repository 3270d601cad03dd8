package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

//go:embed audit_pages.html
var auditPagesText string

var auditPages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"clip": Clip, "count": Count, "millis": auditMillis, "number": auditNumber, "latency": auditLatency, "time": auditTime,
		"percent": func(part, whole int) string { return fmt.Sprintf("%.1f", 100*float64(part)/float64(max(whole, 1))) },
		// Markup is the template's concern; this is for characters that hide or reorder text.
		"lines": func(text string) string {
			lines := strings.Split(text, "\n")
			for i, line := range lines {
				lines[i] = Clip(line, 20_000)
			}
			return strings.Join(lines, "\n")
		},
	}).Parse(auditPagesText))
})

func auditPage(p *Printer, name string, data any) error {
	if err := auditPages().ExecuteTemplate(p, name, data); err != nil {
		return err
	}
	return p.Flush()
}

// AuditTimelineHTML writes a trace as a page with a waterfall.
func AuditTimelineHTML(p *Printer, t *audit.Timeline) error {
	var axis []string
	for quarter := range 5 {
		axis = append(axis, auditMillis(max(t.DurationMS, 1)*float64(quarter)/4))
	}
	return auditPage(p, "trace", struct {
		*audit.Timeline
		Callers, Axis []string
		Rows          []auditStep
	}{t, auditCallers(t), axis, auditSteps(t)})
}

// AuditStatsHTML writes the statistics as a page with plots.
func AuditStatsHTML(p *Printer, s *audit.Stats) error {
	return auditPage(p, "stats", struct {
		*audit.Stats
		Plots    []auditPlot
		Sections []auditSection
	}{s, auditPlots(s), auditSections(s)})
}

// auditPlot is a bar for each bucket of time, made of stacked pieces. Places and
// sizes are in percent.
type auditPlot struct {
	Title  string
	Legend []auditDetail // a class, and what it stands for
	Y, X   []string      // labels from the top, and from the left
	Bars   []auditBar
	Width  float64
}

type auditBar struct {
	Left   float64
	Title  string
	Pieces []auditPiece
}

type auditPiece struct {
	Class  string
	Height float64
}

func auditPlots(s *audit.Stats) []auditPlot {
	if len(s.Series) == 0 {
		return nil
	}
	each := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(s.BucketMS) * time.Millisecond).String())
	calls := auditPlotOf(s, "Calls in each "+each, auditNumber,
		auditDetails("ok", "ran or held", "refused", "refused", "error", "errors"),
		func(u audit.Usage) ([]float64, string) {
			return []float64{float64(u.Calls - u.Refused - u.Errors), float64(u.Refused), float64(u.Errors)},
				fmt.Sprintf("%s, %d refused, %s", Count(u.Calls, "call"), u.Refused, Count(u.Errors, "error"))
		})
	latency := auditPlotOf(s, "Tool latency", auditMillis,
		auditDetails("p50", "p50", "p95", "p95", "p99", "p99"),
		func(u audit.Usage) ([]float64, string) {
			if u.P50 == nil {
				return nil, "no call reached a tool"
			}
			return []float64{*u.P50, *u.P95 - *u.P50, *u.P99 - *u.P95},
				fmt.Sprintf("p50 %s, p95 %s, p99 %s", auditLatency(u.P50), auditLatency(u.P95), auditLatency(u.P99))
		})
	return []auditPlot{calls, latency}
}

func auditPlotOf(s *audit.Stats, title string, label func(float64) string, legend []auditDetail, stack func(audit.Usage) ([]float64, string)) auditPlot {
	start := s.Series[0].Start
	span := max(s.Series[len(s.Series)-1].Start-start+trace.Millis(s.BucketMS), trace.Millis(12*s.BucketMS))
	plot := auditPlot{Title: title, Legend: legend, Width: 100 * float64(s.BucketMS) / float64(span)}
	tallest := 1.0
	for _, bucket := range s.Series {
		values, words := stack(bucket.Usage)
		bar := auditBar{Left: 100 * float64(bucket.Start-start) / float64(span), Title: auditTime(bucket.Start) + ": " + words}
		sum := 0.0
		for i, value := range values {
			bar.Pieces, sum = append(bar.Pieces, auditPiece{legend[i].Label, value}), sum+value
		}
		plot.Bars, tallest = append(plot.Bars, bar), max(tallest, sum)
	}
	// The top is an even multiple of a power of ten, so that the middle is round too.
	unit := 2 * max(1, math.Pow(10, math.Floor(math.Log10(tallest/2))))
	top := math.Ceil(tallest/unit) * unit
	for _, bar := range plot.Bars {
		for i := range bar.Pieces {
			bar.Pieces[i].Height *= 100 / top
		}
	}
	plot.Y = []string{label(top), label(top / 2), "0"}
	layout := "Jan 2 15:04"
	if s.BucketMS < 60_000 {
		layout = time.TimeOnly
	}
	for half := range trace.Millis(3) {
		plot.X = append(plot.X, (start + span*half/2).Time().Format(layout))
	}
	return plot
}
