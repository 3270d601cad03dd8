package policy

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// CheckLinks refuses a file of template links, unless it links nothing. To go on
// without the linked policies could turn a deny into an allow.
func CheckLinks(file *source.File) source.Diagnostics {
	if strings.TrimSpace(file.Text) == "" {
		return nil
	}
	documents, problems := source.ParseJSON(file)
	switch {
	case len(problems) > 0:
		return problems
	case len(documents) != 1 || !documents[0].Is(source.List):
		return source.Diagnostics{file.At(0).Error(ruleSyntax, "expected a list of template links", "give the file that cedar link wrote")}
	case len(documents[0].Items) > 0:
		return noTemplates(documents[0].Items[0].Pos)
	}
	return nil
}

func noTemplates(at source.Position) source.Diagnostics {
	return source.Diagnostics{at.Error(ruleSyntax, "policy templates and their links are not supported, because cedar-go, which decides here, has none",
		"write each link as a policy of its own, with the link's entities in place of the slots, or use cedar run-tests")}
}

// slot finds ?principal or ?resource in a statement; else -1.
func (s *statement) slot() int {
	for i, t := range s.tokens {
		if t.text == "?" && slices.Contains([]string{"principal", "resource"}, s.at(i+1).text) {
			return i
		}
	}
	return -1
}
