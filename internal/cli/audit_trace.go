package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/report"
)

func newAuditTrace(a *app) *cobra.Command {
	var from, identity string
	cmd := &cobra.Command{
		Use:     "trace ID",
		Short:   "Show a trace's model steps and calls on one timeline",
		Long:    "ID is a trace id or a session id. A call id shows the trace that the call belongs to.\nResults come from the evidence, if you have its key.",
		Example: "  dogwood audit trace 4bf92f3577b34da6a3ce929d0e0e4736\n  dogwood audit trace ID --format html > trace.html",
		Args:    cobra.ExactArgs(1),
	}
	auditFromFlag(cmd, &from)
	identityFlag(cmd, &identity)
	format := formatFlag(cmd, "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		log, err := a.openAudit(cmd.Context(), from)
		if err != nil {
			return err
		}
		defer log.Close()
		timeline, err := a.findTimeline(cmd.Context(), log, strings.TrimSpace(args[0]))
		if err == nil {
			err = a.withEvidence(cmd.Context(), log, identity, func(sealed *audit.Evidence) error {
				for _, step := range timeline.Steps {
					_ = sealed.Open(cmd.Context(), step) // withEvidence warns of a failure.
				}
				return nil
			})
		}
		switch {
		case err != nil:
			return err
		case format.name == "json":
			return a.printer().JSON(timeline)
		case format.name == "html":
			return report.AuditTimelineHTML(a.printer(), timeline)
		}
		return report.AuditTimeline(a.printer(), timeline)
	}
	return cmd
}

// findTimeline looks the id up as a trace id, then as a call id, and then as a session id.
func (a *app) findTimeline(ctx context.Context, log *audit.Source, id string) (*audit.Timeline, error) {
	timeline, unknown := log.Timeline(ctx, id)
	if !errors.Is(unknown, audit.ErrNoTrace) {
		return timeline, unknown
	}
	traceID, _, err := a.findCall(ctx, nil, log, id, false)
	if err != nil {
		return nil, err
	}
	if traceID != "" {
		return log.Timeline(ctx, traceID)
	}
	if timeline, err = log.SessionTimeline(ctx, id); errors.Is(err, audit.ErrNoTrace) {
		err = fmt.Errorf("%w, and no call or session with that id", unknown)
	}
	return timeline, err
}
