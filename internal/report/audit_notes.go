package report

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/dogwood-cli/dogwood/internal/audit"
)

// AuditVerdict writes what verify found.
func AuditVerdict(p *Printer, v *audit.Verdict) error {
	for _, problem := range v.Problems {
		if problem.File == "" {
			p.Linef("%s %s", p.paint(bad, "error:"), Safe(problem.Message))
		} else {
			p.Linef("%s: %s %s", Safe(problem.File), p.paint(bad, "error:"), Safe(problem.Message))
		}
	}
	for _, note := range v.Notes {
		p.Linef("%s %s", p.paint(faint, "note:"), Safe(note))
	}
	size := Count(int(v.Rows), "row") + " in " + Count(v.Files, "file") + " and " + Count(len(v.Chains), "chain")
	if !v.OK {
		p.Linef("%s %s, among %s", p.paint(bad, "FAIL"), Count(len(v.Problems), "problem"), size)
		return p.Flush()
	}
	p.Linef("%s %s", p.paint(good, "ok"), size)
	if v.Head != "" {
		p.Linef("head %s", v.Head)
	}
	return p.Flush()
}

// AuditTidied writes what compact did.
func AuditTidied(p *Printer, done audit.Tidied) error {
	if done.Sealed > 0 {
		p.Linef("sealed %s that no running gateway holds", Count(done.Sealed, "journal"))
	}
	if done.Expired > 0 {
		p.Linef("removed %s past the retention", Count(done.Expired, "file"))
	}
	if done.Evidence > 0 {
		p.Linef("removed %s of evidence", Count(done.Evidence, "file"))
	}
	p.Linef("%s before, %d after", Count(done.FilesBefore, "file"), done.FilesAfter)
	return p.Flush()
}

// AuditProgress returns a function that draws a progress bar while the log's files are read. It returns nil if w is
// not a terminal.
func AuditProgress(w io.Writer) func(done, total int) {
	if !IsTerminal(w) {
		return nil
	}
	var bar *progressbar.ProgressBar
	started := time.Now()
	return func(done, total int) {
		if bar == nil && done < total && time.Since(started) > 300*time.Millisecond {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("reading the audit log"),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
		}
		if bar != nil {
			_ = bar.Set(done) // A failure to draw the bar must not stop the command.
		}
		if done == total {
			bar = nil
		}
	}
}

// AuditWarnings says why an answer from the log may be incomplete.
func AuditWarnings(p *Printer, warnings []string) {
	for _, warning := range warnings {
		p.Linef("%s %s", p.paint(caution, "warning:"), Safe(warning))
	}
	_ = p.Flush() // A failure to write to standard error cannot be reported anywhere.
}
