package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/convert/traces"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
)

type importTracesOptions struct {
	traces.Options
	out, time string
	format    *format
}

func newImportTraces(a *app) *cobra.Command {
	var o importTracesOptions
	cmd := &cobra.Command{
		Use:   "traces FILE|FOLDER...",
		Short: "Turn recorded conversations or spans into a trace file",
		Long: `This writes one record for each tool call, for replay and suggest to read.

It reads the messages of the usual model APIs and agent frameworks, OpenTelemetry
spans, Langfuse and LangSmith exports, and the logs of Claude Code, Codex and Gemini
CLI. Files are JSON or JSON Lines, of any size. Give - to read standard input.`,
		Example: `  dogwood import traces chats.json --agent support --out traces/chats.jsonl
  dogwood import traces spans/ > traces/otel.jsonl`,
		RunE: func(cmd *cobra.Command, files []string) error { return a.importTraces(cmd.Context(), files, o) },
	}
	cmd.Flags().StringVarP(&o.out, "out", "o", "", "the `file` to write (default: standard output)")
	cmd.Flags().StringVar(&o.Agent, "agent", "", "the `id` of the agent that made the calls")
	cmd.Flags().StringVar(&o.time, "time", "", "the `time` of calls that have none, such as 2026-01-31T09:00:00Z")
	cmd.Flags().StringVar(&o.Prefix, "prefix", "", "`text` to put before each tool's name, as given to import tools")
	o.format = formatFlag(cmd)
	return cmd
}

func (a *app) importTraces(ctx context.Context, files []string, o importTracesOptions) (err error) {
	if len(files) == 0 {
		return errors.New("name the files or folders to import, or - for standard input")
	}
	if o.time != "" {
		if o.Time, err = source.ParseTime(o.time); err != nil {
			return fmt.Errorf("--time: %w", err)
		}
	}
	var summary traces.Summary
	write := func(out io.Writer) error {
		buffered := bufio.NewWriterSize(out, 64<<10)
		importer := traces.NewImporter(buffered, o.Options)
		defer importer.Close()
		for _, file := range files {
			if info, missing := os.Stat(file); missing == nil && info.IsDir() {
				err = importer.ImportFolder(ctx, file, o.out)
			} else {
				err = a.readImport(file, func(name string, r io.Reader) error { return importer.Import(ctx, name, r) })
			}
			if err != nil {
				_ = buffered.Flush() // So that a pipe ends on a whole line.
				return err
			}
		}
		if summary, err = importer.Finish(); err != nil {
			return err
		}
		return buffered.Flush()
	}
	printer := a.printer()
	if o.out == "" || o.out == "-" {
		printer, err = report.NewPrinter(a.Err), write(a.Out)
	} else if err = a.checkNotInput(o.out, files); err == nil {
		err = source.WriteWhole(o.out, write)
	}
	if err != nil {
		return err
	}
	if o.format.name == "json" {
		return printer.JSON(summary)
	}
	if err := report.ImportWarnings(report.NewPrinter(a.Err), summary.Warnings); err != nil {
		return err
	}
	return report.ImportedTraces(printer, summary, o.out)
}

func (a *app) checkNotInput(out string, files []string) error {
	target, missing := os.Stat(out)
	for _, file := range files {
		input, err := os.Stat(file)
		if stdin, ok := a.In.(*os.File); ok && file == "-" {
			input, err = stdin.Stat()
		}
		if missing == nil && err == nil && os.SameFile(input, target) {
			return fmt.Errorf("--out %s is also a file to import, and would be lost: choose another name", out)
		}
	}
	return nil
}
