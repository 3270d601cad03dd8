package adopt

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// A secret can look like anything, so most of these patterns describe values that are known to be safe.
// Every other value is treated as a secret.
var (
	flagName      = lazy.Regexp(`^(-[a-zA-Z]|--?[a-z][a-z-]+)$`)
	portOrDots    = lazy.Regexp(`^(\d{1,5}|\.{1,2})$`)
	wordOrPackage = lazy.Regexp(`^@?[a-z]+\d?([./_-][a-z]+\d?)*((@|==|:)(latest|v?\d+(\.\d+)*))?$`)
	filePath      = lazy.Regexp(`^([A-Za-z]:\\|~?/|\.{1,2}[/\\])[\pL\pN ./\\_@()-]*$`)
	secretFlag    = lazy.Regexp(`(?i)^-(p|k|t|.*(auth|key|token|secret|pass|pwd|cookie|credential|header|pat$|dsn|connection).*)$`)
	wordWithDigit = lazy.Regexp(`^[a-z]+\d$`)
	runOfText     = lazy.Regexp(`[\pL\pN]{8,}`)
)

// looksRandom reports whether a text has a long run of characters that is no word.
func looksRandom(text string) bool {
	return slices.ContainsFunc(runOfText.FindAllString(text, -1), func(run string) bool {
		digits := len(run) - len(strings.TrimRightFunc(run, unicode.IsDigit))
		return len(run) >= 24 || digits > 4 || strings.ContainsFunc(run[:len(run)-digits], unicode.IsDigit)
	})
}

// isPlainArgument reports whether a word of a command may be written in the workspace, given the word before it.
func isPlainArgument(word, before string) bool {
	if flag, value, joined := strings.Cut(word, "="); joined && flagName.MatchString(flag) {
		return isPlainArgument(value, flag)
	}
	switch {
	case flagName.MatchString(word) && !looksRandom(word):
		return true
	case secretFlag.MatchString(before):
		return false
	case filePath.MatchString(word):
		return exists(word) || !looksRandom(word)
	}
	return !looksRandom(word) && !wordWithDigit.MatchString(word) && (portOrDots.MatchString(word) || wordOrPackage.MatchString(word)) || isPlainURL(word)
}

var plainURLPath = lazy.Regexp(`^(/([a-z_.-]*|v\d+))*$`)

// isPlainURL reports whether a URL may be written in the workspace.
// It may not if it has a user or a query, or if its host or path may contain a key.
func isPlainURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.User == nil && !strings.ContainsAny(text, "?#$") &&
		plainURLPath.MatchString(address.Path) && !looksRandom(address.Path) && !looksRandom(address.Hostname())
}
