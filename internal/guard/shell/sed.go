package shell

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

func sed(c *call) {
	if c.has("-i") && len(c.operands) > 2 && c.operands[0].text == "" { // On macOS this is the suffix for a backup.
		c.operands = c.operands[1:]
	}
	first, _ := c.splitFirst()
	scripts := append(c.values("-e --expression"), first...)
	for _, file := range c.values("-f --file") {
		if content := c.contentOf(file); content != nil {
			scripts = append(scripts, *content)
		}
	}
	for _, s := range scripts {
		if !s.known() { // It may name a file.
			c.part.Computed, c.part.Effects = true, c.part.Effects|guard.Read
		}
		c.sedScript(s.text)
	}
	editsInPlace(c)
}

// sedScript finds the commands of sed that read or write a file, or run a program.
func (c *call) sedScript(s string) {
	line := func() (text string) {
		text, s, _ = strings.Cut(s, "\n")
		return strings.TrimSpace(text)
	}
	for s != "" {
		command := s[0]
		switch s = s[1:]; command {
		case '/':
			s = skipDelimited(s, '/', true)
		case '\\', 's', 'y':
			if s == "" {
				return
			}
			delimiter := s[0]
			if s = skipDelimited(s[1:], delimiter, command != 'y'); command != '\\' {
				s = strings.TrimLeft(skipDelimited(s, delimiter, false), "gpiImM0123456789") // The flags e and w are read as commands.
			}
		case 'a', 'i', 'c':
			for strings.HasSuffix(line(), `\`) {
			}
		case '#':
			line()
		case ':', 'b', 't', 'T':
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != ';' && r != '\n' })
		case 'r', 'R':
			c.use(word{text: line()}, reads)
		case 'w', 'W':
			c.use(word{text: line()}, writes)
		case 'e':
			c.opaque("a command that sed runs")
		}
	}
}

var bracketed = lazy.Regexp(`^\[\^?\]?(\[:\w+:\]|[^\]])*\]`)

// skipDelimited returns what follows the next delimiter. In a regular expression, one in brackets does not count.
func skipDelimited(s string, delimiter byte, isRegexp bool) string {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == delimiter:
			return s[i+1:]
		case s[i] == '\\':
			i++
		case s[i] == '[' && isRegexp:
			brackets := bracketed.FindString(s[i:])
			if brackets == "" {
				return ""
			}
			i += len(brackets) - 1
		}
	}
	return ""
}
