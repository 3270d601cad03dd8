package policy

import (
	"iter"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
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

// Statements yields the place of each policy, also of one that does not parse.
func Statements(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, s := range split(text) {
			if !yield(s.span()) {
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

// Variables is a record of principal, resource and context, with their attributes. The tool may be nil.
func Variables(tool *Tool, vars jsonvalue.Object) *Type {
	if tool == nil {
		tool = &Tool{}
	}
	return recordOf(map[string]*Type{"principal": principalType(vars), "resource": resourceType, "context": tool.contextType()})
}

// String names the attribute's type for a person.
func (a Attribute) String() string {
	_, name, _ := strings.Cut(a.Type.describe(), " ")
	if a.Optional {
		return "optional " + name
	}
	return name
}
