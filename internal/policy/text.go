package policy

import (
	"iter"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Tokens yields the offset and text of each token, even of text that does not
// parse. Only white space and comments lie between them.
func Tokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for t := range scan(text) {
			if !yield(t.start, t.text) {
				return
			}
		}
	}
}

// CheckSyntax reports the policies of a file that do not parse.
func CheckSyntax(file *source.File) (problems source.Diagnostics) {
	for _, s := range split(file.Text) {
		one := &parser{statement: s, file: file}
		one.syntax()
		problems = append(problems, one.problems...)
	}
	return problems
}
