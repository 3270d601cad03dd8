package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// auditFromFlag gives a command --from.
func auditFromFlag(cmd *cobra.Command, from *string) {
	cmd.Flags().StringVar(from, "from", "", "the audit log's `folder`, or s3://bucket/prefix (default: the workspace's folder and archive)")
}

// identityFlag gives a command --identity.
func identityFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "identity", "", "the age key `file` that opens evidence (default: $"+evidence.IdentityVariable+", else your own key)")
}

// withEvidence runs work with the log's evidence, and then warns of any evidence that could not be opened.
func (a *app) withEvidence(ctx context.Context, log *audit.Source, identity string, work func(*audit.Evidence) error) error {
	sealed, err := log.Evidence(ctx, identity)
	if err != nil {
		return err
	}
	err = work(sealed)
	report.AuditWarnings(report.NewPrinter(a.Err), sealed.Warnings())
	return err
}

// auditPlaces returns the folder or archive that --from names. Without --from, it returns the workspace's folder and
// archive, and the workspace's audit options.
func (a *app) auditPlaces(from string) (places []string, kept audit.Options, err error) {
	if from != "" {
		if _, err := os.Stat(from); !archive.IsAddress(from) && errors.Is(err, fs.ErrNotExist) {
			return nil, kept, fmt.Errorf("--from %s: there is no such folder", from)
		}
		return []string{from}, kept, nil
	}
	root, settings, err := a.settings()
	if err != nil {
		return nil, kept, err
	}
	kept = audit.OptionsOf(root, settings.Audit)
	if places = []string{kept.Dir}; kept.Archive != "" {
		places = append(places, kept.Archive)
	}
	return places, kept, nil
}

// openAudit opens the log for reading, and warns of what is missing from it.
func (a *app) openAudit(ctx context.Context, from string) (*audit.Source, error) {
	log, err := a.openAuditQuietly(ctx, from)
	if err != nil {
		return nil, err
	}
	warnings := log.Warnings()
	if from != "" && !log.Exists() {
		warnings = append(warnings, fmt.Sprintf("there is no audit log in %s", log))
	}
	report.AuditWarnings(report.NewPrinter(a.Err), warnings)
	return log, nil
}

func (a *app) openAuditQuietly(ctx context.Context, from string) (*audit.Source, error) {
	places, _, err := a.auditPlaces(from)
	if err != nil {
		return nil, err
	}
	log, err := audit.OpenSource(ctx, places, report.AuditProgress(a.Err))
	if err != nil && len(places) > 1 {
		err = fmt.Errorf("%w; --from %s reads the folder without its archive", err, places[0])
	}
	return log, err
}

// timeFlag is a flag that takes a time, or a duration before now.
type timeFlag struct{ at *time.Time }

func (m timeFlag) Type() string { return "time" }

func (m timeFlag) String() string {
	if m.at.IsZero() {
		return ""
	}
	return m.at.Format(time.RFC3339)
}

func (m timeFlag) Set(text string) error {
	if at, err := source.ParseTime(text); err == nil {
		*m.at = at
	} else if ago, err := source.ParseDuration(text); err == nil {
		*m.at = time.Now().Add(-ago)
	} else {
		return errors.New("use a duration such as 24h or 7d, or a time such as 2026-01-31T12:00:00Z")
	}
	return nil
}
