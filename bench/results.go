package main

import (
	"fmt"
	"io"
	"strings"
)

// results is all that has been measured so far.
type results struct {
	rows   []row
	tables []table // of the scenarios that have columns of their own
}

// row is one line of the main table.
type row struct {
	work    string
	ours    string // Dogwood's own figure, if result is a comparison
	beside  string // the peer, and its figure
	result  series
	unit    string
	target  target
	failure string // why there is no result
}

// target is what the median of a result should meet. The zero value means that there is no target.
type target struct {
	words string
	bound float64
	met   func(float64) bool
}

func (t target) String() string {
	if t.bound >= 1000 {
		return t.words + " " + number(t.bound)
	}
	return fmt.Sprint(t.words, " ", t.bound)
}

func atLeast(bound float64) target {
	return target{"at least", bound, func(value float64) bool { return value >= bound }}
}

func atMost(bound float64) target {
	return target{"at most", bound, func(value float64) bool { return value <= bound }}
}

func under(bound float64) target {
	return target{"under", bound, func(value float64) bool { return value < bound }}
}

// throughputRow compares two rates, in calls a second.
func throughputRow(work string, ours series, peer string, theirs series, goal target) row {
	return row{
		work: work, ours: ours.in(" calls/s"), beside: peer + ": " + theirs.in(" calls/s"),
		result: ours.over(theirs), unit: "× the throughput", target: goal,
	}
}

func (r *results) add(rows ...row) { r.rows = append(r.rows, rows...) }

func (r *results) notRun(work, peer string, why error) {
	r.add(row{work: work, beside: peer, failure: "not run: " + why.Error()})
}

// print reports whether every row was run and, if they are judged, met its target.
func (r *results) print(out io.Writer, judge bool) (ok bool) {
	ok = true
	main := table{{"work", "Dogwood", "beside", "result", "target", "verdict"}}
	for _, row := range r.rows {
		cells, fine := row.cells(judge)
		main, ok = append(main, cells), ok && fine
	}
	for _, t := range append([]table{main}, r.tables...) {
		t.print(out)
	}
	return ok
}

func (r row) cells(judge bool) (cells []string, ok bool) {
	if r.failure != "" {
		return []string{r.work, "", r.beside, "", "", r.failure}, false
	}
	cells = []string{r.work, r.ours, r.beside, r.result.spread(r.unit)}
	if r.target.met == nil {
		return append(cells, "", ""), true
	}
	cells = append(cells, r.target.String())
	switch {
	case !judge:
		return append(cells, "not judged"), true
	case r.target.met(r.result.median()):
		return append(cells, "met"), true
	}
	return append(cells, "**missed**"), false
}

// table is a heading and its lines.
type table [][]string

func (t table) print(out io.Writer) {
	if len(t) == 1 {
		return
	}
	for i, cells := range t {
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintln(out, strings.Repeat("|---", len(cells))+"|")
		}
	}
	fmt.Fprintln(out)
}
