package report

import (
	"cmp"

	"github.com/dogwood-cli/dogwood/internal/suggest"
)

// Suggest shows suggested permits. Its text form is a valid Cedar file, with everything but the permits in comments.
func Suggest(result *suggest.Result) View {
	return View{Data: result, Text: func(p *Printer) { suggestText(p, result) }}
}

func suggestText(p *Printer, result *suggest.Result) {
	s := result.Summary
	p.Linef("// Suggested from %d of %s. Review these, and keep your forbids.", s.Permitted, Count(s.Calls, "recorded call"))
	if s.Refused > 0 {
		p.Linef("// Left out: %s refused when recorded.", Count(s.Refused, "call"))
	}
	if s.Invalid > 0 {
		p.Linef("// Left out: %s with an unknown agent or tool, or invalid arguments; dogwood replay shows which.", Count(s.Invalid, "call"))
	}
	for _, permit := range result.Permits {
		p.Linef("\n// %s\n%s", Count(permit.Calls, "call"), permit.Cedar) // Cedar's own escapes keep its strings inert.
	}
	if len(result.Observed) > 0 {
		p.Linef("\n// Enforcing would have stopped:")
	}
	for _, o := range result.Observed {
		p.Linef("//   %s (%s): %s of %s", Safe(cmp.Or(o.Check, "no policy or rule")), Safe(o.Code), Count(o.Calls, "call"), Count(o.Users, "user"))
	}
	if len(result.Unused) > 0 {
		p.Linef("\n// Existing permits that no call used:")
	}
	for _, unused := range result.Unused {
		p.Linef("//   %s (%s:%d)", Safe(unused.ID), Safe(unused.File), unused.Line)
	}
}
