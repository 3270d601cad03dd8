package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// auditPlot is a chart with one stacked bar for each bucket of time. Positions and sizes are in percent.
type auditPlot struct {
	Title  string
	Legend []labelledText // each entry is a CSS class and what its colour stands for
	Y, X   []string       // the axis labels, from the top down and from left to right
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
		labelledTexts("ok", "ran or held", "refused", "refused", "error", "errors"),
		func(u audit.Usage) ([]float64, string) {
			return []float64{float64(u.Calls - u.Refused - u.Errors), float64(u.Refused), float64(u.Errors)},
				fmt.Sprintf("%s, %d refused, %s", Count(u.Calls, "call"), u.Refused, Count(u.Errors, "error"))
		})
	latency := auditPlotOf(s, "Tool latency", auditMillis,
		labelledTexts("p50", "p50", "p95", "p95", "p99", "p99"),
		func(u audit.Usage) ([]float64, string) {
			if u.P50 == nil {
				return nil, "no call reached a tool"
			}
			return []float64{*u.P50, *u.P95 - *u.P50, *u.P99 - *u.P95},
				fmt.Sprintf("p50 %s, p95 %s, p99 %s", auditLatency(u.P50), auditLatency(u.P95), auditLatency(u.P99))
		})
	return []auditPlot{calls, latency}
}

func auditPlotOf(s *audit.Stats, title string, label func(float64) string, legend []labelledText, stack func(audit.Usage) ([]float64, string)) auditPlot {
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
