package output

import (
	"math/bits"
	"slices"
	"sync"
)

// signals is a set of cheap features of a text, such as a keyword or a long number.
// Each pattern needs a certain signal in order to match. One pass finds them all, and for most texts it shows that no pattern has to run.
type signals uint64

const (
	// disguised marks a text with non-ASCII characters, or with an escape other than \" and \\.
	// The other signals are then reliable only after the text has been folded.
	disguised signals = 1 << iota
	longNumber
	credentialCue
	firstPattern                   // one for each of textPatterns
	firstCue     signals = 1 << 32 // two for each of injectionRules
	allCues              = ^(firstCue - 1)
)

// minDigits is the fewest digits in any of numberPatterns.
const minDigits = 9

// An automaton reads a byte at a time. Each state has a successor for each column.
type automaton []state

type state struct {
	seen signals
	next []uint16
}

// automata holds three automata in one table. A state is the offset of its row, so a step is one addition and one load.
// Bytes that all states treat alike share a column, which keeps the active rows in the processor's cache.
type automata struct {
	column [256]uint8
	chars  []byte // one byte of each column
	width  uint32 // of a row
	next   []uint32
	start  [3]uint32
	loud   uint32    // a power of two; only the states at or above it have signals
	seen   []signals // the signals of each of those states
}

func (t *automata) join(parts [3]automaton) {
	var quiet uint32
	for _, part := range parts {
		for at := range part {
			if part[at].seen == 0 {
				quiet += t.width
			} else {
				t.seen = append(t.seen, part[at].seen)
			}
		}
	}
	t.loud = 1 << bits.Len32(quiet)
	t.next = make([]uint32, int(t.loud)+len(t.chars)*len(t.seen))
	quiet, loud := 0, t.loud
	for i, part := range parts {
		rows := make([]uint32, len(part))
		for at := range part {
			if part[at].seen == 0 {
				rows[at], quiet = quiet, quiet+t.width
			} else {
				rows[at], loud = loud, loud+t.width
			}
		}
		for at, row := range rows {
			for column, next := range part[at].next {
				t.next[int(row)+column] = rows[next]
			}
		}
		t.start[i] = rows[0]
	}
}

// assignColumns gives each byte of the words a column, which its upper case shares. Other bytes
// share one with those of their kind. A process builds these tables before its first call, and
// that is several times quicker over columns than over all bytes.
func (t *automata) assignColumns(sets ...map[string]signals) {
	var own [256]bool
	own['\\'], own['"'] = true, true
	for _, words := range sets {
		for word := range words {
			for _, c := range []byte(word) {
				own[c] = true
			}
		}
	}
	type kind struct {
		own                         int
		digit, joins, filler, ascii bool
	}
	var kinds []kind
	for char := range 256 {
		c := byte(char)
		if c-'A' < 26 {
			c |= 0x20
		}
		k := kind{-1, isDigit(c), joinsDigits(c), isFiller(c), c < 0x80}
		if own[c] {
			k.own = int(c)
		}
		column := slices.Index(kinds, k)
		if column < 0 {
			column, kinds, t.chars = len(kinds), append(kinds, k), append(t.chars, c)
		}
		t.column[char] = uint8(column)
	}
	t.width = uint32(len(t.chars))
}

func (t *automata) newAutomaton(states int) automaton {
	a, rows := make(automaton, states), make([]uint16, states*len(t.chars))
	for at := range a {
		a[at].next = rows[at*len(t.chars):][:len(t.chars)]
	}
	return a
}

func (t *automata) signals(state uint32) signals {
	if state < t.loud {
		return 0
	}
	return t.seen[(state-t.loud)/t.width]
}

var tables = sync.OnceValue(func() *automata {
	literals, cues := map[string]signals{}, map[string]signals{}
	for i, pattern := range textPatterns {
		for _, literal := range pattern.literals {
			literals[literal] |= firstPattern << i
		}
	}
	for _, cue := range credentialCues {
		literals[cue] |= credentialCue
	}
	for i, rule := range injectionRules {
		for j, words := range rule.cues {
			for _, word := range words {
				cues[word] |= firstCue << (2*i + j)
			}
		}
	}
	t := new(automata)
	t.assignColumns(literals, cues)
	t.join([3]automaton{t.countDigits(), t.findWords(literals, func(byte) bool { return false }), t.findWords(cues, isFiller)})
	return t
})

// Prepare builds the tables that the first text would otherwise wait for.
func Prepare() { tables() }

// detect returns the signals in a text. It steps the three automata in one loop, so that their memory loads overlap.
func detect(text string) signals {
	t := tables()
	next, loud := t.next, t.loud
	a, b, c := t.start[0], t.start[1], t.start[2]
	var seen signals
	for i := range len(text) {
		column := uint32(t.column[text[i]])
		a, b, c = next[a+column], next[b+column], next[c+column]
		if a|b|c >= loud {
			seen |= t.signals(a) | t.signals(b) | t.signals(c)
		}
	}
	return seen
}

// countDigits builds the automaton for longNumber and disguised. Its first
// states are counts of digits.
func (t *automata) countDigits() automaton {
	const backslash, odd = minDigits + 1, minDigits + 2
	a := t.newAutomaton(odd + 1)
	a[minDigits].seen, a[odd].seen = longNumber, disguised
	for from := range a {
		count := uint16(from)
		if from > minDigits {
			count = 0
		}
		for column, c := range t.chars {
			switch to := &a[from].next[column]; {
			case c == '\\':
				*to = backslash
			case c >= 0x80, from == backslash && c != '"':
				*to = odd
			case isDigit(c):
				*to = min(count+1, minDigits)
			case joinsDigits(c):
				*to = count
			}
		}
	}
	return a
}

// findWords builds an Aho-Corasick automaton for lower-case words, which
// ignores ASCII case and the bytes that skip accepts.
func (t *automata) findWords(words map[string]signals, skip func(byte) bool) automaton {
	size := 1
	for word := range words {
		size += len(word)
	}
	a := t.newAutomaton(size)[:1]
	for word, signal := range words {
		var at uint16
		for _, char := range []byte(word) {
			c := t.column[char]
			if a[at].next[c] == 0 {
				a[at].next[c] = uint16(len(a))
				a = a[:len(a)+1]
			}
			at = a[at].next[c]
		}
		a[at].seen |= signal
	}
	fallback := make([]uint16, len(a))
	for queue := []uint16{0}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		a[at].seen |= a[fallback[at]].seen
		for c, child := range a[at].next {
			if child == 0 {
				a[at].next[c] = a[fallback[at]].next[c]
				continue
			}
			if at != 0 {
				fallback[child] = a[fallback[at]].next[c]
			}
			queue = append(queue, child)
		}
	}
	for c, char := range t.chars {
		if skip(char) {
			for at := range a {
				a[at].next[c] = uint16(at)
			}
		}
	}
	return a
}

func isDigit(c byte) bool     { return c-'0' < 10 }
func isLetter(c byte) bool    { return (c|0x20)-'a' < 26 }
func isAlnum(c byte) bool     { return isDigit(c) || isLetter(c) }
func joinsDigits(c byte) bool { return isSeparator(c) || c == '(' || c == ')' }
func isSeparator(c byte) bool { return c == ' ' || c == '-' || c == '.' }

// byteAt is text[at], or 0 beyond either end.
func byteAt(text string, at int) byte {
	if at < 0 || at >= len(text) {
		return 0
	}
	return text[at]
}
