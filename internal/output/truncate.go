package output

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Truncation is controlled by one number, the size, which is how many bytes a string may keep. The other allowances are derived
// from it, so that rows are dropped first, then the items of lists within rows, and short strings such as ids and dates last.
const (
	bytesPerRow  = 128 // also the length of the longest token
	bytesPerItem = 16
	legibleSize  = 48
)

// Truncate cuts a masked result and its parts down to the limit on rows, and then to the limit on tokens.
// The shown result is valid JSON of the same type. The notice says how much was left out, and is "" if nothing was.
func (v View) Truncate() (shown *Document, notice string) {
	result, lost := v.filter.truncate(section{json: borrow(v.JSON)})
	parts, lostInParts := v.filter.truncate(section{json: borrow(v.Parts), isParts: true})
	return v.with(result.json, parts.json), cmp.Or(lost, lostInParts).notice(v.filter.config.Hint)
}

func (f *Filter) truncate(whole section) (section, loss) {
	limits := allowance{rows: math.MaxInt, items: math.MaxInt, fields: math.MaxInt, bytes: math.MaxInt}
	cut, lost := whole, loss{}
	// Counting commas, plain or escaped, is a cheap way to see that most results cannot have too many rows.
	if rows := f.config.MaxRows; rows > 0 && strings.Count(whole.json, ",")+strings.Count(whole.json, `\u002`) >= rows {
		limits.rows = rows
		if fewer, lostRows := limits.apply(whole); lostRows.rows > 0 {
			cut, lost = fewer, lostRows
		}
	}
	if f.fits(cut) {
		return cut, lost
	}
	return f.largestFit(cut, limits.rows).apply(whole)
}

func (f *Filter) fits(s section) bool {
	limit := f.config.MaxTokens
	if limit <= 0 || len(s.json) <= limit {
		return true
	}
	text := replace(s.json, s.protocol().media)
	return len(text) <= limit || countUpTo(text, limit) <= limit
}

// largestFit finds the most generous allowance under which text fits. It drops
// fields only if text does not fit with all its strings and lists emptied.
func (f *Filter) largestFit(text section, maxRows int) allowance {
	dropFields := false
	sized := func(size int) allowance {
		items := (size + bytesPerItem - 1) / bytesPerItem
		a := allowance{rows: min(maxRows, (size+bytesPerRow-1)/bytesPerRow), items: items, fields: math.MaxInt, bytes: size}
		if dropFields {
			a.fields = items
		}
		return a
	}
	fitsAt := func(size int) bool {
		cut, _ := sized(size).apply(text)
		return f.fits(cut)
	}
	low, high := 0, min(f.config.MaxTokens, len(text.json))*bytesPerRow
	switch {
	case fitsAt(legibleSize):
		low = legibleSize
	case fitsAt(0):
		high = legibleSize
	default:
		dropFields = true
	}
	// Sizes span orders of magnitude, so this bisects at the geometric mean, until the bounds are within 3%.
	for high-low > 1+low/32 {
		size := max(low+1, int(math.Sqrt(float64(low+1)*float64(high))))
		size = min(size, high-1)
		if cut, _ := sized(size).apply(text); f.fits(cut) {
			low = size
		} else {
			// Every later try keeps a subset of this cut, so it can start from the cut, which is quicker to read.
			high, text = size, cut
		}
	}
	return sized(low)
}

// loss is what a cut left out.
type loss struct{ rows, ofRows, items, fields, characters int }

func (l loss) notice(hint string) string {
	var parts []string
	if l.rows > 0 {
		parts = append(parts, strconv.Itoa(l.rows)+" of "+wording.Count(l.ofRows, "row"))
	}
	if l.items > 0 {
		parts = append(parts, wording.Count(l.items, "list item"))
	}
	if l.fields > 0 {
		parts = append(parts, wording.Count(l.fields, "field"))
	}
	if l.characters > 0 {
		parts = append(parts, wording.Count(l.characters, "character"))
	}
	if len(parts) == 0 {
		return ""
	}
	notice := "The result was truncated. Left out: " + strings.Join(parts, ", ") + "."
	if hint != "" {
		notice += " " + hint
	}
	return notice
}
