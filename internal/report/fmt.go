package report

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/cedarfmt"
)

// Format shows the files that fmt changed, or would change.
func Format(result *cedarfmt.Result) View {
	return View{Data: result, Text: func(p *Printer) {
		for _, path := range result.Changed {
			p.Linef("%s", Safe(path))
		}
		summary, ok := "%s: %d changed", !result.Check || len(result.Changed) == 0
		if !ok {
			summary = "%s: %d not laid out; run dogwood fmt"
		} else if result.Check {
			summary = "%s: %d to change"
		}
		p.verdictLine(ok, fmt.Sprintf(summary, Count(result.Files, "file"), len(result.Changed)))
	}}
}
