package report

import (
	"fmt"
	"strings"
)

var annotationLevels = map[Outcome]string{Noted: "notice", Warned: "warning", Failed: "error"}

// These are the escapes that GitHub's runner defines. The runner also obeys an older form of command, ##[name],
// anywhere in a line, so that is broken up too.
var (
	annotationData     = strings.NewReplacer("%", "%25", "\n", "%0A", "##[", "## [")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "##[", "## [")
)

// writeAnnotations writes GitHub's workflow commands, and a line for each step.
func writeAnnotations(p *Printer, sections []Section) error {
	for _, section := range sections {
		for _, c := range section.Cases {
			if c.Outcome == Passed {
				continue
			}
			place := "file=" + annotationProperty.Replace(Safe(c.File))
			if c.Line > 0 {
				place += fmt.Sprintf(",line=%d,col=%d", c.Line, max(1, c.Column))
			}
			p.Linef("::%s %s,title=%s::%s", annotationLevels[c.Outcome], place,
				annotationProperty.Replace(Safe("dogwood "+section.Name+": "+c.Rule)), annotationData.Replace(c.titled()))
		}
	}
	for _, section := range sections {
		p.Linef("%s %s: %s", section.verdict(), section.Name, strings.ReplaceAll(Safe(section.Summary), "##[", "## ["))
	}
	return nil
}

func (s Section) verdict() string {
	switch {
	case s.Skipped:
		return "skip"
	case s.OK:
		return "ok"
	}
	return "FAIL"
}
