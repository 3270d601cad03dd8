// Package cedarfmt formats Cedar policies. It changes only white space, and the result depends only on the tokens,
// the comments and the empty lines between policies.
package cedarfmt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const (
	lineWidth = 120
	step      = 2
)

// Format returns a file's formatted text, or the problems that keep it from parsing.
func Format(file *source.File) (string, source.Diagnostics) {
	if problems := policy.CheckSyntax(file); len(problems) > 0 {
		return "", problems
	}
	p := &printer{tokens: tokensOf(file.Text)}
	for p.heading(); p.next().text != ""; p.heading() {
		p.policy()
	}
	return p.out.String(), nil
}

type printer struct {
	tokens []token
	at     int // the next token to write
	out    strings.Builder
	column int // 0: nothing is on the line yet
	indent int // the indentation of the current line
}

func (p *printer) next() *token { return &p.tokens[p.at] }

// heading writes what comes before a policy or the end of the file: an empty line, and comments.
func (p *printer) heading() {
	lines, atEnd := p.next().before, p.next().text == ""
	if p.next().before = nil; len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	if atEnd && len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	if p.newline(0); p.at > 0 && (!atEnd || len(lines) > 0) {
		p.out.WriteByte('\n')
	}
	for _, line := range lines {
		p.out.WriteString(line + "\n")
	}
}

// policy writes each annotation, the scope and each condition on lines of their own.
func (p *printer) policy() {
	for p.next().text == "@" {
		end := p.at + 2
		if p.tokens[end].text == "(" {
			end = p.tokens[end].closer + 1
		}
		p.flat(end, step)
		p.newline(0)
	}
	for p.next().text != ";" {
		p.newline(0)
		p.sequence(p.tokens[p.at+1].closer+1, 0)
	}
	p.write(0)
}

// expression writes the tokens up to end. If they do not fit on a line, it breaks at the operators of lowest
// precedence.
func (p *printer) expression(end, indent int) {
	if p.fits(end) {
		p.flat(end, indent)
		return
	}
	for _, operators := range [][]string{{"then", "else"}, {"||"}, {"&&"}} {
		cuts := p.find(end, operators...)
		if len(cuts) == 0 {
			continue
		}
		for _, cut := range cuts {
			if operators[0] != "then" {
				cut++ // An operator ends its line, and a keyword starts one.
			}
			p.operand(cut, indent)
			p.newline(indent)
		}
		p.operand(end, indent)
		return
	}
	p.sequence(end, indent)
}

// operand writes one operand with its operator or keyword. If the operand must be broken too, its lines are indented
// further.
func (p *printer) operand(end, indent int) {
	if word := p.next().text; word == "then" || word == "else" {
		p.write(indent)
	}
	last := end
	if word := p.tokens[end-1].text; word == "||" || word == "&&" {
		last--
	}
	if len(p.find(last, "||", "&&")) > 0 {
		indent += step
	}
	p.expression(last, indent)
	p.flat(end, indent)
}

// sequence writes tokens that have no operator to break at. The contents of brackets that do not fit are written one
// item to a line.
func (p *printer) sequence(end, indent int) {
	for p.at < end {
		closer := p.next().closer
		hasComment := closer > 0 && p.tokens[closer].comments > p.next().comments
		switch {
		case closer == 0:
			p.write(indent)
		case p.fits(closer+1) || closer-p.at <= 2 && !hasComment:
			p.flat(closer+1, indent)
		case p.next().text == "(" && p.tokens[p.at+1].closer == closer-1:
			p.write(indent) // In .containsAny([...]), only the list is split into lines.
		default:
			p.write(indent)
			for _, comma := range append(p.find(closer, ","), closer) {
				if p.at < comma {
					p.newline(indent + step)
					p.expression(comma, indent+step)
				}
				p.flat(min(comma+1, closer), indent+step)
			}
			p.comments(indent + step)
			p.newline(indent)
			p.write(indent)
		}
	}
}

// find returns the indexes of the tokens before end that are one of the words and are not inside a bracket.
func (p *printer) find(end int, words ...string) (found []int) {
	for i := p.at; i < end; i = max(i, p.tokens[i].closer) + 1 {
		if slices.Contains(words, p.tokens[i].text) {
			found = append(found, i)
		}
	}
	return found
}

// fits reports whether the tokens up to end have no comment between them, and leave room on the line for an operator.
func (p *printer) fits(end int) bool {
	width := max(p.column, p.indent) + p.tokens[end].width - p.next().width
	return p.tokens[end-1].comments == p.next().comments && width+len(" &&") <= lineWidth
}

func (p *printer) flat(end, indent int) {
	for p.at < end {
		p.write(indent)
	}
}

// write writes the next token with its comments. If a comment ends the line, the next line starts at indent.
func (p *printer) write(indent int) {
	t := p.next()
	p.comments(indent)
	p.put(t.text, t.spaced)
	if p.at++; t.after != "" {
		p.put(t.after, true)
		p.newline(indent)
	}
}

// comments writes the comments that are on their own lines above the next token.
func (p *printer) comments(indent int) {
	if p.column == 0 {
		indent = p.indent
	}
	for _, line := range p.next().before {
		if isComment(line) {
			p.newline(indent)
			p.put(line, false)
			p.newline(indent)
		}
	}
	p.next().before = nil
}

func (p *printer) put(text string, spaced bool) {
	if p.column == 0 {
		text = strings.Repeat(" ", p.indent) + text
	} else if spaced {
		text = " " + text
	}
	p.out.WriteString(text)
	p.column += utf8.RuneCountInString(text)
}

// newline ends the line, unless it is empty.
func (p *printer) newline(indent int) {
	if p.column > 0 {
		p.out.WriteByte('\n')
	}
	p.column, p.indent = 0, indent
}
