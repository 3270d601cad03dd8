package report

import (
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/scaffold"
)

// Init shows the files of a new workspace, and what to run next.
func Init(dir string, result *scaffold.Result) View {
	return View{Data: result, Text: func(p *Printer) {
		for _, name := range result.Created {
			p.Linef("%s %s", p.paint(good, "created"), Safe(filepath.Join(dir, name)))
		}
		for _, name := range result.Kept {
			p.Linef("%s    %s", p.paint(faint, "kept"), Safe(filepath.Join(dir, name)))
		}
		for _, note := range result.Notes {
			p.Linef("%s", p.paint(wary, note))
		}
		p.Linef("\nNext:")
		if filepath.Clean(dir) != "." {
			p.Linef("  cd %s", Safe(shellWord(dir)))
		}
		p.Linef("  dogwood check                 lint, test and replay")
		p.Linef("  dogwood serve --mock          the gateway, with made-up results")
		p.Linef("  dogwood import tools SOURCE   contracts for your own tools")
	}}
}
