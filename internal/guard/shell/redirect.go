package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/guard"
)

// redirect judges a command's redirects. It returns the command's input, and the files that get its output.
func (r *reader) redirect(redirects []*syntax.Redirect, w *world, program string, in stream) (_ stream, outputs []string) {
	for _, to := range redirects {
		var given stream
		effects := guard.Write
		switch to.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			given.text, effects = new(r.document(w, to)), 0
		case syntax.WordHdoc:
			given.text, effects = new(r.text(w, to.Word, "")), 0
		case syntax.RdrIn, syntax.DplIn:
			effects = guard.Read
		case syntax.RdrInOut:
			effects = guard.Read | guard.Write
		}
		if effects != 0 {
			files := r.redirectFile(w, to, program, effects)
			if effects.Has(guard.Write) {
				outputs = append(outputs, files...)
			}
		}
		if to.N == nil && effects != guard.Write || to.N != nil && strings.Trim(to.N.Value, "0") == "" {
			in = given
		}
	}
	return in, outputs
}

func (r *reader) redirectFile(w *world, to *syntax.Redirect, program string, effects guard.Effects) (files []string) {
	c := &call{reader: r, w: w, program: &textProgram, part: guard.Part{Kind: guard.Command, Program: program}}
	for _, target := range r.fields(w, to.Word) {
		if (to.Op == syntax.DplIn || to.Op == syntax.DplOut) && target.match == exact && strings.Trim(target.text, "0123456789-") == "" {
			continue // It is another descriptor.
		}
		if strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
			effects |= guard.Send
		}
		c.file(target, effects)
		files = append(files, c.place(target))
	}
	// It is a part of its own, so that echo $(date) > log is no write to a computed path.
	if c.part.Computed || effects.Has(guard.Send) {
		r.add(c.part)
	}
	return files
}

func movesOutput(to *syntax.Redirect) bool {
	if to.N != nil {
		return to.N.Value != "0" && to.N.Value != "2"
	}
	return !strings.HasPrefix(to.Op.String(), "<")
}

// wrote notes the text that the command has put in some files, or with nil that it is not known.
// After two different writes it is not known either, since one may have been skipped.
func (r *reader) wrote(content *word, files ...string) {
	for _, file := range files {
		if before, again := r.written[file]; again && (before == nil || content == nil || *before != *content) {
			r.written[file] = nil
		} else {
			r.written[file] = content
		}
	}
}

// document returns the text of a here-document.
func (r *reader) document(w *world, to *syntax.Redirect) (text word) {
	if to.Hdoc == nil {
		return word{}
	}
	if delimiter := to.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		text.text = to.Hdoc.Lit() // The delimiter is quoted, so nothing is expanded.
		r.spend(len(text.text) / 16)
	} else {
		text = r.text(w, to.Hdoc, inDocument)
	}
	if to.Op == syntax.DashHdoc {
		var trimmed strings.Builder
		for line := range strings.Lines(text.text) {
			trimmed.WriteString(strings.TrimLeft(line, "\t"))
		}
		text.text = trimmed.String()
	}
	return text
}
