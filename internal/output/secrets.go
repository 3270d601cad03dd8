package output

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Lengths of a hidden value, in bytes.
const (
	// A value shorter than minSecret is too likely to occur by chance, so it is not scrubbed from other text.
	minSecret = 5
	// A value of at least minEmbedded bytes is scrubbed even inside a word.
	// A number of that length is scrubbed however its digits are grouped.
	minEmbedded = 8
	// The first minPrefix bytes or more of a value are scrubbed too, where a message has cut the value short.
	minPrefix = 24
	// maxGrouped is the most digits in a number that people write in groups.
	maxGrouped = 24
)

// Secrets holds the real values that masks hid in a call's arguments, so that
// they can be scrubbed wherever the tool echoes them. The zero value is empty.
type Secrets struct {
	set *secretSet
}

type secretSet struct {
	values  map[string][]string // the values, keyed by their first minPrefix bytes, or by the whole value if it is shorter
	lengths map[string]uint32   // for the first minSecret bytes of each key in values, a bit set of those keys' lengths
	pairs   [64]uint64          // a Bloom filter of the values' first two bytes
}

// String keeps the values out of logs.
func (Secrets) String() string { return Mask }

// addAll adds every string and number in a JSON text, apart from keys.
func (s *Secrets) addAll(json string, embedding int) {
	r := jsonvalue.NewReader(json)
	s.addNext(&r, embedding)
}

func (s *Secrets) addNext(r *jsonvalue.Reader, embedding int) {
	switch r.Peek() {
	case '{':
		for range r.Members() {
			s.addNext(r, embedding)
		}
	case '[':
		for range r.Items() {
			s.addNext(r, embedding)
		}
	default:
		text, _ := r.Next().Text()
		if s.add(text); embedding < maxEmbedding && holdsJSON(text) {
			s.addAll(text, embedding+1)
		}
	}
}

// union merges two sets and sorts the result for find. It may change the receiver.
func (s Secrets) union(other Secrets) Secrets {
	if s.set == nil {
		return other
	}
	s.set.include(other)
	s.set.sort()
	return s
}

func (s *Secrets) add(value string) {
	if value = strings.TrimSpace(value); len(value) < minSecret {
		return
	}
	folded, escaped := fold(value, nil), url.QueryEscape(value)
	forms := []string{value, folded, escaped, strings.ReplaceAll(escaped, "+", "%20")}
	if strings.Trim(folded, "0123456789 .-()+") == "" {
		if digits := strings.Map(keepDigit, folded); len(digits) >= minEmbedded {
			forms = append(forms, digits)
		}
	}
	if s.set == nil {
		s.set = &secretSet{values: map[string][]string{}, lengths: map[string]uint32{}}
	}
	for _, form := range slices.Compact(forms) {
		if len(form) >= minSecret {
			s.set.insert(lower(form))
		}
	}
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (s *secretSet) insert(value string) {
	key := value[:min(len(value), minPrefix)]
	s.values[key] = append(s.values[key], value)
	s.lengths[key[:minSecret]] |= 1 << len(key)
	s.pairs[key[0]%64] |= 1 << (key[1] % 64)
}

func (s *secretSet) include(other Secrets) {
	if other.set == nil {
		return
	}
	for _, values := range other.set.values {
		for _, value := range values {
			s.insert(value)
		}
	}
}

// sort readies the set for find.
func (s *secretSet) sort() {
	for key, values := range s.values {
		slices.Sort(values)
		s.values[key] = slices.Compact(values)
	}
}

// find appends the places where lower-case text echoes a secret.
func (s Secrets) find(spans []span, text string) []span {
	for at := 0; s.set != nil && at+minSecret <= len(text); at++ {
		length := 0
		if s.set.pairs[text[at]%64]&(1<<(text[at+1]%64)) != 0 {
			length = s.set.longest(text, at)
		}
		if length == 0 && isDigit(text[at]) && !isDigit(byteAt(text, at-1)) {
			length = s.set.grouped(text[at:])
		}
		if length > 0 {
			spans = append(spans, span{start: at, end: at + length})
			// Skipping to near the end of the match keeps the search linear for a long, repetitive value.
			at += max(length-minPrefix, 0)
		}
	}
	return spans
}

// longest returns the length of the longest echo at an offset, or 0.
func (s *secretSet) longest(text string, at int) int {
	rest := text[at:]
	lengths := s.lengths[rest[:minSecret]]
	for length := min(len(rest), minPrefix); lengths != 0 && length >= minSecret; length-- {
		if lengths&(1<<length) == 0 {
			continue
		}
		switch values := s.values[rest[:length]]; {
		case values == nil:
		case length == minPrefix:
			if long := longEcho(rest, values); long > 0 {
				return long
			}
		case length >= minEmbedded || !joined(text, at) && !joined(text, at+length):
			return length
		}
	}
	return 0
}

// longEcho returns the length of the longest of the sorted values that text
// starts with, whole or visibly cut short, or 0.
func longEcho(text string, values []string) int {
	// The value that shares the longest prefix with the text sorts next to it.
	next, _ := slices.BinarySearch(values, text)
	length := max(sharedPrefix(text, values[max(next-1, 0)]), sharedPrefix(text, values[min(next, len(values)-1)]))
	if rest := text[length:]; rest == "" || rest[0] == '"' || rest[0] == '\'' || strings.HasPrefix(rest, ellipsis) || strings.HasPrefix(rest, "...") {
		return length
	}
	for {
		next, found := slices.BinarySearch(values, text[:length])
		if found {
			return length
		}
		if next == 0 {
			return 0
		}
		length = sharedPrefix(text[:length], values[next-1])
	}
}

// grouped returns the length of the secret number that text starts with, however its digits are grouped, or 0.
func (s *secretSet) grouped(text string) (length int) {
	digits := make([]byte, 0, maxGrouped)
	for at, gap := 0, 0; at < len(text) && len(digits) < maxGrouped && gap <= 2; at++ {
		switch c := text[at]; {
		case isDigit(c):
			digits, gap = append(digits, c), 0
			if len(digits) >= minEmbedded && !isDigit(byteAt(text, at+1)) && s.values[string(digits)] != nil {
				length = at + 1
			}
		case joinsDigits(c):
			gap++
		default:
			return length
		}
	}
	return length
}

func sharedPrefix(text, value string) int {
	n := 0
	for n < len(text) && n < len(value) && text[n] == value[n] {
		n++
	}
	return len(prefix(text, n))
}

// joined says whether an offset lies inside a word or a number.
func joined(text string, at int) bool {
	return isAlnum(byteAt(text, at-1)) && isAlnum(byteAt(text, at))
}
