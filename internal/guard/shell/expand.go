package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// mostBraces is how many words the braces of one word may give before it counts as computed.
const mostBraces = 1024

// fields expands words as the shell does a command's arguments, and judges the commands inside them.
func (r *reader) fields(w *world, written ...*syntax.Word) (words []word) {
	_, oddIFS := r.lookUp(w, "IFS")
	for _, one := range written {
		alternatives := r.braces(one)
		if alternatives == nil {
			r.substitutions(one, w)
			words = append(words, unknown)
		}
		for _, parts := range alternatives {
			s := &splitter{oddIFS: oddIFS}
			r.pieces(s, w, parts, "")
			s.end()
			for _, f := range s.fields {
				r.noteText(f.text)
				words = append(words, r.glob(w, f)...)
			}
		}
	}
	return words
}

// The characters that a backslash quotes, inside double quotes and in a here-document.
const (
	inQuotes   = "$`\\\n\""
	inDocument = "$`\\\n"
)

// text expands a word that is not split, such as an assignment's value.
func (r *reader) text(w *world, written *syntax.Word, quoting string) word {
	if written == nil {
		return word{}
	}
	s := &splitter{whole: true}
	r.pieces(s, w, written.Parts, quoting)
	r.noteText(s.text.String())
	text := s.word()
	text.splits = false
	return text
}

var subscript = lazy.Regexp("\\w\\[[^\\]]*(\\$\\(|`)")

func (r *reader) noteText(text string) {
	r.spend(len(text) / 16)
	r.hasQuotedCommand = r.hasQuotedCommand || strings.Contains(text, "[") && subscript.MatchString(text)
}

// braces returns the words that a{b,c} gives, or nil if there are too many.
func (r *reader) braces(written *syntax.Word) (all [][]syntax.WordPart) {
	split := &syntax.Word{Parts: slices.Clone(written.Parts)}
	if !syntax.SplitBraces(split) {
		return [][]syntax.WordPart{written.Parts}
	}
	for one, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(all) == mostBraces || !r.spend(len(one.Parts)) {
			return nil
		}
		var parts []syntax.WordPart
		for _, part := range one.Parts {
			if text, isText := part.(*syntax.Lit); isText && len(parts) > 0 {
				switch before := parts[len(parts)-1].(type) {
				case *syntax.Lit:
					parts[len(parts)-1] = &syntax.Lit{Value: before.Value + text.Value}
					r.spend(len(before.Value) / 64)
					continue
				case *syntax.ParamExp:
					if before.Short && text.Value != "" && syntax.ValidName("_"+text.Value[:1]) { // $a{b,c} is $ab $ac.
						return nil
					}
				}
			}
			parts = append(parts, part)
		}
		all = append(all, parts)
	}
	return all
}

func (r *reader) pieces(s *splitter, w *world, parts []syntax.WordPart, quoting string) {
	for i, part := range parts {
		if !r.spend(0) {
			return
		}
		var value []word
		switch p := part.(type) {
		case *syntax.Lit:
			text := p.Value
			if i == 0 && quoting == "" {
				text = r.tilde(s, w, text, len(parts) == 1)
			}
			unescape(s, text, quoting)
		case *syntax.SglQuoted:
			text, err := expand.Literal(nil, &syntax.Word{Parts: parts[i : i+1]})
			if err != nil {
				text = hole
			}
			s.quoted(text)
		case *syntax.DblQuoted:
			if !isWholeArray(p) { // "$@" may give no word at all.
				s.quoted("")
			}
			r.pieces(s, w, p.Parts, inQuotes)
		case *syntax.ParamExp:
			value = r.parameter(w, p)
		case *syntax.CmdSubst:
			value = r.output(w, p)
		case *syntax.ProcSubst:
			r.list(p.Stmts, worlds{w}, stream{})
			s.quoted("/dev/fd/63")
		case *syntax.ArithmExp:
			r.substitutions(p, w)
			value = []word{{text: "0", match: unsure}}
		default:
			r.substitutions(p, w)
			value = []word{unknown}
		}
		for _, piece := range value {
			r.spend(len(piece.text) / 16)
		}
		s.value(value, quoting != "")
	}
}

// tilde expands the start of a word, and returns the rest.
func (r *reader) tilde(s *splitter, w *world, text string, isAll bool) string {
	prefix, _, hasSlash := strings.Cut(text, "/")
	name := map[string]string{"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}[prefix]
	if name == "" || !hasSlash && !isAll {
		return text
	}
	s.value([]word{r.scalar(w, name)}, true)
	return text[len(prefix):]
}

func unescape(s *splitter, text, quoting string) {
	plain := s.bare
	if quoting != "" {
		plain = s.quoted
	}
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			plain(text)
			return
		}
		plain(text[:at])
		switch next := text[at+1 : at+2]; {
		case quoting != "" && !strings.Contains(quoting, next):
			s.quoted(`\` + next)
		case next[0] >= 0x80: // It is the first byte of a letter.
			plain(next)
		case next != "\n":
			s.quoted(next)
		}
		text = text[at+2:]
	}
}
