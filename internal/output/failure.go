package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Failure prepares a tool's error message for the model.
// The message is masked, put on one line, and stripped of stack traces and addresses. detail is JSON that came with the message, or "".
// It is never shown, but its sensitive values are hidden wherever the message repeats them.
func (f *Filter) Failure(message, detail string, known Secrets) (said, injection string, masks Passages) {
	if jsonvalue.Readable(detail) {
		_, known = f.maskJSON(jsonvalue.Raw(detail), known)
	}
	// Masking comes first, because truncation could leave half of a secret, which no pattern would find.
	said = f.Text(strings.ToValidUTF8(message, "\uFFFD"), known)
	shown := withoutInternals(said)
	if said != message {
		masks = passagesAdded([]string{message}, []string{said}, []string{prefix(said, longestValue)})
	}
	return shown, FindInjection(said), masks
}

var (
	// stackFrame matches the lines of Python, Java, JavaScript, .NET and Go stack traces.
	stackFrame = lazy.Regexp(`^(?:Traceback \(most recent call last\)|\s+File ".*", line \d+|\s+at \S.*[:(]|goroutine \d+ \[|\t/.*\.go:\d+|[\w./*()-]+\.\w+\(.*\)$)`)
	// address matches a host with a port, or an IP address, with any URL around it.
	address = lazy.Regexp(`(?:\w+://(?:[^\s/@]*@)?)?(?:\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\[[0-9a-fA-F:]+\]:\d+|\b(?:localhost|[a-zA-Z][\w-]*(?:\.[\w-]+)+):\d{2,5}\b)[^\s"',;)]*|\w+://[\w.@:-]+:\d+[^\s"',;)]*`)
)

// withoutInternals removes stack traces and addresses from a tool's error.
// They do not help a model, and they would help an attacker who controls it.
func withoutInternals(text string) string {
	const enough = 64 << 10
	var kept []string
	inTrace := false
	for line := range strings.Lines(text[:min(len(text), enough)]) {
		line = strings.TrimRight(line, "\r\n")
		if stackFrame.MatchString(line) {
			inTrace = true
		} else if indented := line != strings.TrimLeft(line, " \t"); !inTrace || !indented {
			kept = append(kept, line)
		}
	}
	words := strings.Fields(strings.Join(kept, " "))
	for i, word := range words {
		// The pattern is slow, so it runs only on words that could be an address.
		if strings.Contains(word, ":") || strings.Count(word, ".") >= 3 {
			words[i] = address.ReplaceAllString(word, "(address)")
		}
	}
	return strings.Join(words, " ")
}
