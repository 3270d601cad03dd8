package output

import (
	"net/url"
	"slices"
	"strings"
)

const (
	// minSecret is the length in bytes below which a value is too common to be
	// scrubbed from other text.
	minSecret = 5
	// minEmbedded is the length from which it is scrubbed even inside a word.
	minEmbedded = 8
)

// Secrets holds the real values that masks hid in a call's arguments, so that
// they can be scrubbed wherever the tool echoes them. The zero value is empty.
type Secrets struct {
	set *secretSet
}

type secretSet struct {
	values  map[string]struct{}
	lengths map[string][]int // of the values with each prefix of minSecret bytes
	pairs   [64]uint64       // a Bloom filter of their first two bytes
}

// String keeps the values out of logs.
func (Secrets) String() string { return hidden }

func (s *Secrets) add(value string) {
	if value = strings.TrimSpace(value); len(value) < minSecret {
		return
	}
	for _, form := range []string{value, fold(value, nil), url.QueryEscape(value)} {
		if len(form) < minSecret {
			continue
		}
		if s.set == nil {
			s.set = &secretSet{values: map[string]struct{}{}, lengths: map[string][]int{}}
		}
		form = lower(form)
		s.set.values[form] = struct{}{}
		s.set.pairs[form[0]%64] |= 1 << (form[1] % 64)
		if prefix := form[:minSecret]; !slices.Contains(s.set.lengths[prefix], len(form)) {
			s.set.lengths[prefix] = append(s.set.lengths[prefix], len(form))
		}
	}
}

// find appends the places where lower-case text echoes a secret.
func (s Secrets) find(spans []span, text string) []span {
	if s.set == nil {
		return spans
	}
	for at := 0; at+minSecret <= len(text); at++ {
		if s.set.pairs[text[at]%64]&(1<<(text[at+1]%64)) == 0 {
			continue
		}
		longest := 0
		for _, length := range s.set.lengths[text[at:at+minSecret]] {
			if length <= longest || at+length > len(text) {
				continue
			}
			if _, ok := s.set.values[text[at:at+length]]; ok && (length >= minEmbedded || !joined(text, at) && !joined(text, at+length)) {
				longest = length
			}
		}
		if longest > 0 {
			spans = append(spans, span{start: at, end: at + longest})
			// Going on from the end keeps a long, repetitive value linear.
			at += max(longest-64, 0)
		}
	}
	return spans
}

// joined says whether an offset lies inside a word or a number.
func joined(text string, at int) bool {
	return isAlnum(byteAt(text, at-1)) && isAlnum(byteAt(text, at))
}
