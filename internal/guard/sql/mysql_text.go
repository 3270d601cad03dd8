package sql

import (
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// plainText is a statement with its comments and the contents of its strings taken out. The
// parser's lexer and the servers' disagree about where those end, so the parser never sees them.
type plainText struct {
	text    []byte
	origins []int32 // for each byte, the offset of the token that it came from
}

func (p *plainText) add(token string, origin int) {
	p.text = append(p.text, token...)
	for range len(token) {
		p.origins = append(p.origins, int32(origin))
	}
}

func (p *plainText) origin(offset int) int {
	if len(p.origins) == 0 {
		return 0
	}
	return int(p.origins[min(max(offset, 0), len(p.origins)-1)])
}

var mysqlNumber = lazy.Regexp(`^(0x[0-9a-fA-F]+|0b[01]+|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)`)

// mysqlInertWords captures WITH ROLLUP, and the ALL in a > ALL (SELECT …), outside quoted names. The parser does not support these words.
// They can be removed, because they do not affect what a statement touches.
var mysqlInertWords = lazy.Regexp("(?i)`[^`]*`" + `| (with +rollup)\b|[<=>] *(all|any|some) *\( *select\b`)

// simplifyMySQL splits a text as MySQL and MariaDB do in their default sql_mode.
func simplifyMySQL(r *reading, text string) *plainText {
	plain := &plainText{}
	statements, ended := 0, true
	for at := 0; at < len(text) && r.refusal == nil; {
		length, token := mysqlToken(r, text, at)
		if token == ";" {
			ended = true
		} else if ended && token != " " {
			statements, ended = statements+1, false
		}
		plain.add(token, at)
		at += length
	}
	if statements != 1 {
		r.fail(notOneStatement(statements))
	}
	for _, match := range mysqlInertWords().FindAllSubmatchIndex(plain.text, -1) {
		for i := max(match[2], match[4]); i < max(match[3], match[5]); i++ {
			plain.text[i] = ' '
		}
	}
	return plain
}

// mysqlToken returns the length of the token at an offset, and what the parser gets in its place.
func mysqlToken(r *reading, text string, at int) (length int, token string) {
	rest := text[at:]
	malformed := func() (int, string) {
		r.fail(doesNotParse("MySQL", characterAt(text, at)))
		return len(rest), " "
	}
	switch c := rest[0]; {
	case c == ' ' || c >= '\t' && c <= '\r':
		return 1, " "
	case c == '#' || strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7f):
		line, _, _ := strings.Cut(rest, "\n")
		return len(line), " "
	case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//"): // The parser would take these for comments.
		return 1, rest[:1] + " "
	case strings.HasPrefix(rest, "/*"):
		body, _, closed := strings.Cut(rest[2:], "*/")
		if !closed {
			return malformed()
		}
		if hasPrefix(body, "!", "M!", "+") {
			r.fail(refuse("Remove the comment at character %d: MySQL runs one that starts with /*!, /*M! or /*+.", characterAt(text, at)))
		}
		return len(body) + len("/**/"), " "
	case c == '\'' || c == '"' || c == '`':
		if length = quotedLength(rest, c != '`'); length == 0 {
			return malformed()
		}
		if c == '`' {
			return length, rest[:length]
		}
		if c == '"' && length != quotedLength(rest, false) { // With ANSI_QUOTES, it would end elsewhere.
			r.fail(refuse("Put the string at character %d in single quotes.", characterAt(text, at)))
		}
		return length, "''"
	case c == '@':
		r.unsupported("A variable") // It would outlive the call, on a connection that others use.
		return 1, " "
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		// Where a number touches a word, as in 1e1from, lexers differ on where it ends.
		length = len(mysqlNumber().FindString(rest))
		if length < len(rest) && (isWordByte(rest[length]) || rest[length] == '.') || at > 0 && isWordByte(text[at-1]) {
			return malformed()
		}
		return length, rest[:length]
	case isWordByte(c):
		for length < len(rest) && isWordByte(rest[length]) {
			length++
		}
		token = rest[:length]
		if strings.ContainsFunc(token, func(c rune) bool { return c == '$' || c >= utf8.RuneSelf }) {
			if c == '$' && strings.Count(token, "$") > 1 { // MySQL 8.1 made $$ a quote, which it is not in MariaDB.
				return malformed()
			}
			token = " `" + token + "` " // The parser knows only ASCII letters.
		}
		return length, token
	}
	return 1, rest[:1]
}

// quotedLength returns 0 if the quote that a text starts with is never closed.
func quotedLength(text string, backslashEscapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashEscapes, text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '$' || c >= utf8.RuneSelf
}
