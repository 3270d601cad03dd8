package report

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// AuditProgress shows, on a terminal, how many of the log's files a slow step
// has read. Elsewhere it is nil.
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
			_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
		}
		if done == total {
			bar = nil
		}
	}
}

// AuditWarnings says why an answer from the log may be incomplete.
func AuditWarnings(p *Printer, warnings []string) {
	for _, warning := range warnings {
		p.Linef("%s %s", p.paint(wary, "warning:"), Safe(warning))
	}
	_ = p.Flush() // there is nowhere left to report a failure of standard error
}
