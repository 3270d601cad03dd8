// Package lazy compiles regular expressions on first use. A hook starts the binary
// for every call, so a command must not pay for the patterns of the others.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Pattern returns its compiled expression. Its methods are those of regexp.Regexp.
type Pattern func() *regexp.Regexp

// Regexp is regexp.MustCompile for a package-level variable. In a test it compiles
// at once, so that a mistake is found even in a pattern that no test uses.
func Regexp(expression string) Pattern {
	pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	if testing.Testing() {
		pattern()
	}
	return pattern
}

// Match calls [regexp.Regexp.Match].
func (p Pattern) Match(b []byte) bool { return p().Match(b) }

// MatchString calls [regexp.Regexp.MatchString].
func (p Pattern) MatchString(s string) bool { return p().MatchString(s) }

// FindString calls [regexp.Regexp.FindString].
func (p Pattern) FindString(s string) string { return p().FindString(s) }

// FindStringIndex calls [regexp.Regexp.FindStringIndex].
func (p Pattern) FindStringIndex(s string) []int { return p().FindStringIndex(s) }

// FindStringSubmatch calls [regexp.Regexp.FindStringSubmatch].
func (p Pattern) FindStringSubmatch(s string) []string { return p().FindStringSubmatch(s) }

// FindStringSubmatchIndex calls [regexp.Regexp.FindStringSubmatchIndex].
func (p Pattern) FindStringSubmatchIndex(s string) []int { return p().FindStringSubmatchIndex(s) }

// FindSubmatch calls [regexp.Regexp.FindSubmatch].
func (p Pattern) FindSubmatch(b []byte) [][]byte { return p().FindSubmatch(b) }

// FindAll calls [regexp.Regexp.FindAll].
func (p Pattern) FindAll(b []byte, n int) [][]byte { return p().FindAll(b, n) }

// FindAllString calls [regexp.Regexp.FindAllString].
func (p Pattern) FindAllString(s string, n int) []string { return p().FindAllString(s, n) }

// FindAllStringIndex calls [regexp.Regexp.FindAllStringIndex].
func (p Pattern) FindAllStringIndex(s string, n int) [][]int { return p().FindAllStringIndex(s, n) }

// FindAllStringSubmatch calls [regexp.Regexp.FindAllStringSubmatch].
func (p Pattern) FindAllStringSubmatch(s string, n int) [][]string {
	return p().FindAllStringSubmatch(s, n)
}

// FindAllStringSubmatchIndex calls [regexp.Regexp.FindAllStringSubmatchIndex].
func (p Pattern) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return p().FindAllStringSubmatchIndex(s, n)
}

// FindAllSubmatch calls [regexp.Regexp.FindAllSubmatch].
func (p Pattern) FindAllSubmatch(b []byte, n int) [][][]byte { return p().FindAllSubmatch(b, n) }

// FindAllSubmatchIndex calls [regexp.Regexp.FindAllSubmatchIndex].
func (p Pattern) FindAllSubmatchIndex(b []byte, n int) [][]int { return p().FindAllSubmatchIndex(b, n) }

// ReplaceAllString calls [regexp.Regexp.ReplaceAllString].
func (p Pattern) ReplaceAllString(s, with string) string { return p().ReplaceAllString(s, with) }

// ReplaceAllStringFunc calls [regexp.Regexp.ReplaceAllStringFunc].
func (p Pattern) ReplaceAllStringFunc(s string, with func(string) string) string {
	return p().ReplaceAllStringFunc(s, with)
}

// Split calls [regexp.Regexp.Split].
func (p Pattern) Split(s string, n int) []string { return p().Split(s, n) }
