package shell

import (
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// hole stands in a word's text for a piece that is only known when the command runs.
// No real word can hold it.
const hole = "\x00"

// match says how closely a word's text gives what the program will get.
type match int

const (
	exact   match = iota
	standIn       // it is another name for one file or number, as ~ is for the home folder
	ofType        // it stands for any files with one extension: src/*.go
	anyFile       // it stands for any files in a folder: src/*
	unsure        // it may be aimed at a file that it does not name: .e*
)

// word is one argument, after the shell's expansions.
type word struct {
	text   string
	match  match
	splits bool // it may turn out to be several words, of any kind
	// mayBeEmpty is set if it stands for files of which there may be none. Then text that is joined to it may stand alone.
	mayBeEmpty bool
}

var unknown = word{text: hole, splits: true}

func (w word) known() bool { return !strings.Contains(w.text, hole) }

// certain reports whether the word is one known argument.
func (w word) certain() bool { return w.known() && w.match <= standIn }

// with returns a word of the same origin, with other text.
func (w word) with(text string) word {
	w.text = text
	return w
}

// shown is the text as policies see it.
func shown(text string) string { return strings.ReplaceAll(text, hole, "$?") }

// joined puts words together with spaces between them.
func joined(words []word) (all word) {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.match = w.text, max(all.match, w.match)
	}
	return all.with(strings.Join(texts, " "))
}

// field is a word that is being put together.
type field struct {
	word
	pattern string // the text, with what was quoted escaped
	globs   bool
}

// splitter puts the pieces of one written word together, into any number of fields.
type splitter struct {
	whole   bool // nothing is split, as in an assignment
	oddIFS  bool
	fields  []field
	current field
	text    strings.Builder
	pattern strings.Builder
	started bool
	mayLack int // how many bytes of the text come from words that may be empty
}

func (s *splitter) quoted(text string) {
	s.text.WriteString(text)
	s.pattern.WriteString(pattern.QuoteMeta(text, 0))
	s.started = true
}

func (s *splitter) bare(text string) {
	s.text.WriteString(text)
	s.pattern.WriteString(text)
	s.started, s.current.globs = s.started || text != "", s.current.globs || strings.ContainsAny(text, "*?[")
}

// word returns the field so far.
func (s *splitter) word() word {
	w := s.current.with(s.text.String())
	if w.mayBeEmpty && len(w.text) > s.mayLack {
		w.match = unsure
	}
	return w
}

func (s *splitter) end() {
	if s.started {
		s.current.word, s.current.pattern = s.word(), s.pattern.String()
		s.fields = append(s.fields, s.current)
	}
	s.text.Reset()
	s.pattern.Reset()
	s.current, s.started, s.mayLack = field{}, false, 0
}

// value adds what a variable or a substitution gave.
func (s *splitter) value(words []word, inQuotes bool) {
	for i, w := range words {
		if i > 0 && s.whole {
			s.quoted(" ")
			if w.match > exact { // One word cannot stand for several kinds of file.
				s.current.match = unsure
			}
		} else if i > 0 {
			s.end()
		}
		splits := !inQuotes && !s.whole
		// A stand-in for a folder means nothing in the middle of a path.
		isMisplaced := strings.HasPrefix(w.text, "~") && strings.HasSuffix(s.text.String(), "/") || inNamedFolder(w.text) && s.text.Len() > 0
		if splits && s.oddIFS || w.match == standIn && isMisplaced {
			w = unknown
		}
		if splits && w.match == exact && w.known() {
			s.split(w.text)
			continue
		}
		if s.quoted(w.text); w.mayBeEmpty {
			s.current.mayBeEmpty, s.mayLack = true, s.mayLack+len(w.text)
		}
		s.current.match, s.current.splits = max(s.current.match, w.match), s.current.splits || w.splits || splits && !w.known()
	}
}

func (s *splitter) split(text string) {
	for {
		at := strings.IndexAny(text, " \t\n")
		if at < 0 {
			s.bare(text)
			return
		}
		s.bare(text[:at])
		s.end()
		text = text[at+1:]
	}
}
