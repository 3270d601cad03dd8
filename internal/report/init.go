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
		for _, name := range result.Changed {
			p.Linef("%s %s", p.paint(good, "changed"), Safe(filepath.Join(dir, name)))
		}
		for _, name := range result.Kept {
			p.Linef("%s    %s", p.paint(faint, "kept"), Safe(filepath.Join(dir, name)))
		}
		for _, note := range result.Notes {
			p.Linef("%s", p.paint(caution, note))
		}
		p.Linef("\nNext:")
		if filepath.Clean(dir) != "." {
			p.Linef("  cd %s", Safe(shellWord(dir)))
		}
		if result.Pack != "" {
			p.Linef("  dogwood import traces LOG-FOLDER --out %s", filepath.Join(result.Folder, "traces", "mine.jsonl"))
			p.Linef("  dogwood replay                     what the rules would have done to that work")
			p.Linef("  dogwood hook install claude-code   enforce them; also codex, gemini, cursor and copilot")
			return
		}
		p.Linef("  dogwood check                 lint, test and replay")
		p.Linef("  dogwood serve --mock          the gateway, with made-up results")
		p.Linef("  dogwood import tools SOURCE   contracts for your own tools")
	}}
}
