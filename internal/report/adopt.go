package report

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/adopt"
)

// AdoptionPlan shows what will happen to each server, and flushes.
func AdoptionPlan(p *Printer, result *adopt.Result) error {
	for _, server := range result.Servers {
		name := Clip(server.Server, 80)
		switch server.Status {
		case adopt.StatusFailed:
			p.Linef("%s: %s: %s", name, p.paint(bad, "left as it was"), Clip(server.Reason, 600))
			continue
		case adopt.StatusUnchanged:
			p.Linef("%s: %s", name, server.Reason)
			continue
		case adopt.StatusRestored:
			p.Linef("%s:", name)
		default:
			p.Linef("%s: %s", name, Count(server.Tools, "tool"))
		}
		variables := strings.Join(server.Variables, ", ")
		if server.Is != nil {
			p.Linef("  %s", p.paint(bad, "- "+Safe(strings.Join(server.Was, " "))))
			p.Linef("  %s", p.paint(good, "+ "+Safe(strings.Join(server.Is, " "))))
		}
		if variables != "" && server.Status == adopt.StatusImported {
			p.Linef("  These may be secrets, so the gateway reads them from its environment: %s", variables)
		} else if variables != "" {
			p.Linef("  These may be secrets, so they move to the entry's env: %s", variables)
		}
	}
	return p.Flush()
}

// Adopted says what was done, and what comes next, and flushes.
func Adopted(p *Printer, result *adopt.Result) error {
	switch adopted, restored := result.Count(adopt.StatusAdopted), result.Count(adopt.StatusRestored); {
	case restored > 0:
		p.Linef("\nRestored %s. Restart the client. The workspace is as it was.", Count(restored, "server"))
	case adopted == 0:
		p.Linef("\nNothing was changed.")
	case result.Observing:
		p.Linef("\nAdopted %s. Restart the client.\nThe workspace only observes: every call runs, and is recorded.", Count(adopted, "server"))
	default:
		p.Linef("\nAdopted %s. Restart the client.\nThe workspace enforces its rules at once.", Count(adopted, "server"))
	}
	return p.Flush()
}
