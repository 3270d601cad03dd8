package lint

import "github.com/dogwood-cli/dogwood/internal/source"

var errorWhenReadsCaller = Rule{
	ID:       "error-when-reads-caller",
	Severity: source.Warning,
	Summary:  "error_when depends on who calls, though the model is shown the result that it catches",
	Check:    checkErrorWhen,
}

func checkErrorWhen(p *pass) {
	seen := map[source.Position]bool{} // A match document gives one to many tools.
	for t := range p.tools() {
		for _, variable := range []string{"user", "agent", "tags"} {
			if e := t.ErrorWhen; e.ReadsVariable(variable) && !seen[e.Pos] {
				seen[e.Pos] = true
				p.report(positionOf(e.Pos, e.Source, variable), "error_when reads "+variable+", but it withholds nothing: the model reads the result as the error's text",
					"move the opposite condition to result_rules: [{check: ..., fix: ...}]")
			}
		}
	}
}
