package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// This file distinguishes real credentials from the placeholders, variables and prose that source code and documents put in their place.

var (
	// template matches a placeholder that a program or the reader is meant to fill in.
	template = lazy.Regexp(`\$\{[\w.]+[^{}]*\}|\{\{.*\}\}|^\$?\{\{|^\$\(|^<%|^[#$]?\{[^{}]*\}$|^<[^<>]*>$|^\[[^\[\]]*\]$|^%(?:\(\w+\))?[sqvrd]$|^%\w+%$|` +
		`^\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d|env:\w+)$|^(?i:your[ _-][a-z _-]+)$|^(?:\w+[_-])?(?:[xX]+|[.*•…?_-]+)$`)
	// location matches a URL or a path that says where a credential is kept. version matches a package's version.
	location = lazy.Regexp(`^(?:[a-z][a-z0-9+]*://|arn:|(?:~|\.{0,2})/|[A-Z]:\\)`)
	version  = lazy.Regexp(`^[~^<>=v]*\d+\.\d+\.[\dx]+$`)
	// constant matches a number or an address in hexadecimal that is too short for a key, and escaped bytes.
	constant = lazy.Regexp(`^0x[0-9a-fA-F_]{1,63}$|^\\[xu]`)
	// message matches user-interface text about a password, such as a validation error.
	message = lazy.Regexp(`(?i:\b(?:required|invalid|incorrect|missing|must|should|cannot|can't|enter|too short)\b)|^[A-Z]\D*\b(?i:password)\b\D*$|^\p{Han}*(?:密码|口令)\p{Han}*$`)

	isKeyword = oneOf("true false yes no on off none null nil undefined required optional redacted hidden masked empty unset " +
		"string str text bytes char varchar bool boolean int integer number object any unknown")
)

// isSecret reports whether a value looks like a credential of this kind. The value must be known to be data, such as a quoted string.
func (c credential) isSecret(label, value string) bool {
	const shortestPassword, shortestKey, shortestToken = 3, 6, 16
	spaced := strings.ContainsAny(value, " \n")
	switch {
	case c == noCredential, len(value) < shortestPassword,
		constant().MatchString(value),
		c != anyPassword && (len(value) < shortestKey || spaced),
		c == randomToken && (len(value) < shortestToken || isWords(value)):
		return false
	case location().MatchString(value) && (isWords(value) || c == anyPassword && strings.Count(value, "/") > 1):
		return false
	case (spaced || value[0] >= 0x80) && message().MatchString(value):
		return false
	}
	return !isPlaceholder(value) && !namesItself(label, value) && !version().MatchString(value)
}

func isPlaceholder(value string) bool {
	return isKeyword(lower(value)) || template().MatchString(value)
}

// namesItself reports whether a value is only the name of a credential, as in ACCESS_TOKEN = "access_token".
func namesItself(label, value string) bool {
	if skipName(value, 0) < len(value) || strings.ContainsAny(value, digits) {
		return false
	}
	isName := isVariable(value) && strings.Contains(value, "_") || strings.HasPrefix(lower(value), "x-")
	return strings.HasSuffix(squeezed(label), squeezed(value)) || isName && credentialNamed(value) != noCredential
}

const digits = "0123456789"

// isWords reports whether text is made of words. Random text switches between lower case, capitals and digits too often to pass.
func isWords(text string) bool {
	const shortest, longest = 3, 15 // the minimum average length of the words, and the maximum length of one
	parts := words(text)
	return len(text) >= shortest*len(parts) && !slices.ContainsFunc(parts, func(word string) bool { return len(word) > longest })
}

var (
	// takesNumber matches the words that are often followed by a number in identifiers, as in Uint8Array.
	takesNumber = oneOf("v u i x b s k h int uint float bytes base sha md utf aes rsa oauth tls ed curve hs rs ec pkcs argon pbkdf ipv")
	isTypeWord  = oneOf("str string type array buffer bytes field key option")
	memberSigns = strings.NewReplacer("->", ".", "?.", ".", "::", ".")
)

// isCode reports whether an unquoted value is source code, such as a call or a member like settings.KEY.
// It reports separately whether the value could be a variable's name.
func isCode(value string) (code, couldBeName bool) {
	value = memberSigns.Replace(strings.TrimLeft(value, "&*!@:$(["))
	end := skipName(value, 0)
	name, rest := value[:end], value[end:]
	if name == "" || isDigit(name[0]) {
		return strings.IndexByte("]){'\"", byteAt(value, 0)) >= 0, false
	}
	if opening := strings.IndexByte("([{<", byteAt(rest, 0)); opening >= 0 {
		closing := strings.IndexByte(rest, ")]}>"[opening])
		return closing >= 0 && !isAlnum(byteAt(rest, closing+1)) || isWords(name) && (readsAsName(name) || strings.Contains(name, ".")), false
	}
	parts := words(name)
	if !isWords(name) && len(name) > 12 || len(parts) == 0 {
		return false, false
	}
	if first, _, isMember := strings.Cut(strings.TrimRight(name, "."), "."); isMember && readsAsName(first) && (strings.Trim(rest, "!?") == "" || strings.IndexByte(";,|)}", rest[0]) >= 0) {
		return true, false
	}
	couldBeName = readsAsName(name) && (rest == "" || strings.IndexByte("|,", rest[0]) >= 0)
	isType := name[0]-'A' < 26 && isTypeWord(parts[len(parts)-1]) || takesNumber(parts[0]) && len(parts) > 1 || isKeyword(name)
	return couldBeName && isType, couldBeName
}

var (
	passphrase = lazy.Regexp(`^[a-z]+(?: [a-z]+){2,}$`)
	isGrammar  = oneOf("the a an to for of in on is if or and with that this used password")
)

// chosenByPerson reports whether a setting is a password that only resembles code or prose,
// such as Winter.2024 or "correct horse battery staple". value is the first word of line.
func chosenByPerson(value, line string) bool {
	if passphrase().MatchString(line) {
		return !slices.ContainsFunc(strings.Fields(line), isGrammar)
	}
	return value == line && !readsAsName(value) && !strings.ContainsAny(value, `=["'`) && detect(value)&credentialCue == 0
}

// readsAsName reports whether a name looks like an identifier. It does not if it has a number in an unusual place, as hunter2 does.
func readsAsName(name string) bool {
	parts := words(name)
	for i := 1; i < len(parts); i++ {
		if isDigit(parts[i][0]) && (!takesNumber(parts[i-1]) || len(parts[i]) > len("25519")) {
			return false
		}
	}
	return true
}
