package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// This file filters out the false positives of the built-in patterns.

func startsWord(text string, start, _ int) bool { return !isAlnum(byteAt(text, start-1)) }

// randomKey matches a long random part or a mix of cases. A key has one of these, and a URL's slug does not.
var randomKey = lazy.Regexp(`^(?:[a-z0-9]{1,7}-){1,3}\w{16}|[a-z][A-Z]|^sk-[0-9a-f-]+$`)

var longRun = lazy.Regexp(`=[\w%.-]{16}`)

// looksRandom reports whether a match looks like a credential, and not like words, an identifier or a function call.
func looksRandom(text string, start, end int) bool {
	value := text[start:end]
	return (!isWords(value) || !readsAsName(value)) && !isPlaceholder(value) && byteAt(text, end) != '('
}

// afterHost matches the port and path that follow a host's colon, so that they are not mistaken for a password.
var afterHost = lazy.Regexp(`^(?:\d+|[$]?\{[^}]*\}|%[sdv])?[/?#,]`)

var isPasswordWord = oneOf("password passwd pass pwd")

func isPassword(text string, start, end int) bool {
	value := text[start:end]
	return !isPlaceholder(value) && !isPasswordWord(lower(value)) && !afterHost().MatchString(value)
}

// isFalsePositive reports whether a match's label, or the identifier that contains it, shows that it is something else.
func isFalsePositive(text string, match span, label string, cells []cell) bool {
	if match.kind&(card|chineseID|socialSecurity|webToken) == 0 {
		return false
	}
	if at, isCell := slices.BinarySearchFunc(cells, match.start, func(c cell, start int) int { return c.start - start }); isCell {
		label = cells[at].label
	} else if match.start > 0 || match.end < len(text) {
		label = labelBefore(text, match.start)
	}
	return match.kind&ruledOut(label) != 0 || match.kind == card && insideName(text, match, label)
}

// insideName reports whether digits are part of an identifier, a path or another kind of number, as in ORD-4111… or /channels/4111….
func insideName(text string, match span, label string) bool {
	before, after := byteAt(text, match.start-1), byteAt(text, match.end)
	afterEscape := byteAt(text, match.start-2) == '\\'
	joins := isLetter(before) && !afterEscape || strings.IndexByte("_/@", before) >= 0 || before == '-' && !isDigit(byteAt(text, match.start-2)) ||
		after == '.' && isDigit(byteAt(text, match.end+1))
	return joins && !strings.ContainsAny(text[match.start:match.end], " -") && !slices.ContainsFunc(words(label), isPersonal)
}
