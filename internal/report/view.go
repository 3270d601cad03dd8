package report

import "fmt"

// View is a command's result, ready for any format.
type View struct {
	Data     any              // what --format json writes
	Text     func(*Printer)   // what a person reads
	Sections func() []Section // a gate's findings, for junit, sarif, github and markdown
}

// Section is the outcome of one step of a gate.
type Section struct {
	Name    string // the step: lint, test, replay, ...
	Summary string // one line of plain text
	OK      bool
	Skipped bool // it had no input, or could not run; Summary says which
	Cases   []Case
}

// Outcome is how a case ended.
type Outcome int

// The outcomes. Only Failed fails a gate.
const (
	Passed Outcome = iota
	Noted
	Warned
	Failed
)

// Case is one test, finding or change. Its texts are plain and not yet escaped.
type Case struct {
	Name         string
	Rule         string // a stable id of its kind: a lint rule, newly_denied, ...
	Outcome      Outcome
	File         string // relative to the workspace, or absolute; may be empty
	Line, Column int
	Message, Fix string
}

// Render writes a view in a format, and flushes. The workspace's folder lets
// the CI formats give paths from the top of the repository.
func Render(p *Printer, format, workspaceDir string, view View) error {
	switch format {
	case "text":
		view.Text(p)
		return p.Flush()
	case "json":
		return p.JSON(view.Data)
	}
	write := ciFormats[format]
	if write == nil || view.Sections == nil {
		return fmt.Errorf("there is no format %s", format)
	}
	if err := write(p, forCI(view.Sections(), workspaceDir)); err != nil {
		return err
	}
	return p.Flush()
}

var ciFormats = map[string]func(*Printer, []Section) error{
	"junit": writeJUnit, "sarif": writeSARIF, "github": writeAnnotations, "markdown": writeMarkdown,
}
