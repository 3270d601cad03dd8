package source

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Reader takes typed values out of nodes and collects every problem that it
// meets, so that one run shows them all. An absent node gives the zero value,
// or the default, and no problem.
type Reader struct {
	Problems Diagnostics
}

// Fail records an error.
func (r *Reader) Fail(at Position, rule, message, fix string) {
	r.Problems = append(r.Problems, at.Error(rule, message, fix))
}

// Expected records that a node is not what its key takes.
func (r *Reader) Expected(n *Node, want, fix string) {
	got := n.Kind.String()
	if n.Kind != List && n.Kind != Map && n.Kind != Null {
		got = fmt.Sprintf("%.60q", n.asWritten())
	}
	r.Fail(n.Pos, "invalid-value", fmt.Sprintf("expected %s, got %s", want, got), fix)
}

// Map checks that the node is a map with only these keys, or keys that start
// with x-. It reports whether the node is a map.
func (r *Reader) Map(n *Node, keys ...string) bool {
	if n.Absent() {
		return false
	}
	if n.Kind != Map {
		r.Expected(n, "a map", "write key: value pairs, with keys from "+strings.Join(keys[:min(len(keys), 8)], ", "))
		return false
	}
	unknown := 0
	for _, field := range n.Fields {
		if unknown < MaxProblems && !slices.Contains(keys, field.Name) && !strings.HasPrefix(field.Name, "x-") {
			unknown++
			r.Fail(field.Pos, "unknown-key", fmt.Sprintf("unknown key %.80q", field.Name), Suggest(field.Name, keys))
		}
	}
	return true
}

// Require checks that a map has these keys, and reports whether it has.
func (r *Reader) Require(n *Node, keys ...string) bool {
	complete := true
	for _, key := range keys {
		if n.Get(key).Absent() {
			r.Fail(n.Pos, "missing-key", key+" is missing", "add "+key)
			complete = false
		}
	}
	return complete
}

// Fields returns the entries of a map whose keys the user chooses.
func (r *Reader) Fields(n *Node) []Field {
	if n.Absent() {
		return nil
	}
	if n.Kind != Map {
		r.Expected(n, "a map", "write name: value pairs")
	}
	return n.Fields
}

// List returns a list's items. Anything else is a list of one.
func (r *Reader) List(n *Node) []*Node {
	if n.Absent() {
		return nil
	}
	if n.Kind != List {
		return []*Node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.Items), func(item *Node) bool {
		if item.Absent() {
			r.Expected(item, "a list item", "fill the item in, or remove it")
		}
		return item.Absent()
	})
}

// String returns any scalar as it was written.
func (r *Reader) String(n *Node) string {
	if n.Absent() {
		return ""
	}
	if n.Kind == List || n.Kind == Map {
		r.Expected(n, "text", `put quotes around text that holds ": " or starts with [ or {`)
	}
	return n.asWritten()
}

// Strings returns a list of scalars.
func (r *Reader) Strings(n *Node) []string {
	var texts []string
	for _, item := range r.List(n) {
		texts = append(texts, r.String(item))
	}
	return texts
}

// StringMap returns a map of scalars.
func (r *Reader) StringMap(n *Node) map[string]string {
	if n.Absent() {
		return nil
	}
	texts := map[string]string{}
	for _, field := range r.Fields(n) {
		texts[field.Name] = r.String(field.Value)
	}
	return texts
}

// Choice returns one of the choices, written in any case.
func (r *Reader) Choice(n *Node, otherwise string, choices ...string) string {
	if n.Absent() {
		return otherwise
	}
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(n.Text), choice) {
			return choice
		}
	}
	r.Expected(n, "one of "+strings.Join(choices, ", "), Suggest(n.Text, choices))
	return otherwise
}

// Bool returns true or false.
func (r *Reader) Bool(n *Node, otherwise bool) bool {
	if n.Absent() {
		return otherwise
	}
	if n.Kind != Bool {
		r.Expected(n, "true or false", "write true or false, without quotes")
		return otherwise
	}
	return n.Text == "true"
}

// Int returns a whole number that is not below least.
func (r *Reader) Int(n *Node, otherwise, least int) int {
	if n.Absent() {
		return otherwise
	}
	if n.Kind == Number {
		if whole, ok := jsonvalue.Int(jsonvalue.Number(n.Text)); ok && whole >= int64(least) {
			return int(whole)
		}
	}
	r.Expected(n, fmt.Sprintf("a whole number of at least %d", least), "write digits alone, without quotes or separators")
	return otherwise
}

// Float returns a number from least to most; most may be infinite.
func (r *Reader) Float(n *Node, otherwise, least, most float64) float64 {
	if n.Absent() {
		return otherwise
	}
	number, err := strconv.ParseFloat(n.Text, 64)
	if n.Kind == Number && err == nil && number >= least && number <= most {
		return number
	}
	want := fmt.Sprintf("a number from %v to %v", least, most)
	if math.IsInf(most, 1) {
		want = fmt.Sprintf("a number of at least %v", least)
	}
	r.Expected(n, want, "write digits alone, without quotes or units")
	return otherwise
}

// Duration returns a positive length of time.
func (r *Reader) Duration(n *Node, otherwise time.Duration) time.Duration {
	if n.Absent() {
		return otherwise
	}
	duration, err := ParseDuration(n.Text)
	if err != nil || duration <= 0 {
		r.Expected(n, "a length of time", "write it like 500ms, 30s, 15m, 24h or 7d")
		return otherwise
	}
	return duration
}

// Time returns a date and time.
func (r *Reader) Time(n *Node, otherwise time.Time) time.Time {
	if n.Absent() {
		return otherwise
	}
	moment, err := ParseTime(n.Text)
	if err != nil {
		r.Expected(n, "a time", "write it like 2026-01-31T09:00:00Z")
		return otherwise
	}
	return moment
}
