package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// This file tells the matches of a pattern from what only looks like one.

func startsWord(text string, start, _ int) bool { return !isAlnum(byteAt(text, start-1)) }

// randomKey matches a key's one long random part, or its mix of cases, which a URL's slug lacks.
var randomKey = lazy.Regexp(`^(?:[a-z0-9]{1,7}-){1,3}\w{16}|[a-z][A-Z]|^sk-[0-9a-f-]+$`)

var longRun = lazy.Regexp(`=[\w%.-]{16}`)

// looksRandom tells a credential from words, a name or a call in code.
func looksRandom(text string, start, end int) bool {
	value := text[start:end]
	return (!isWords(value) || !readsAsName(value)) && !isPlaceholder(value) && byteAt(text, end) != '('
}

// afterHost matches what follows a host's colon where a URL has no password.
var afterHost = lazy.Regexp(`^(?:\d+|[$]?\{[^}]*\}|%[sdv])?[/?#,]`)

var isPasswordWord = oneOf("password passwd pass pwd")

func isPassword(text string, start, end int) bool {
	value := text[start:end]
	return !isPlaceholder(value) && !isPasswordWord(lower(value)) && !afterHost().MatchString(value)
}

// byChance reports whether a match's label, or the name that it is part of, says that it is something else.
func byChance(text string, match span, label string, cells []cell) bool {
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

// insideName reports digits that are part of a name, a path or another kind of number: ORD-4111…, /channels/4111….
func insideName(text string, match span, label string) bool {
	before, after := byteAt(text, match.start-1), byteAt(text, match.end)
	afterEscape := byteAt(text, match.start-2) == '\\'
	joins := isLetter(before) && !afterEscape || strings.IndexByte("_/@", before) >= 0 || before == '-' && !isDigit(byteAt(text, match.start-2)) ||
		after == '.' && isDigit(byteAt(text, match.end+1))
	return joins && !strings.ContainsAny(text[match.start:match.end], " -") && !slices.ContainsFunc(words(label), isPersonal)
}
