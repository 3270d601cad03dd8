package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
)

type testOptions struct {
	policytest.Options
	paths                   []string
	run, lcov               string
	cedar, policies, schema string
	links                   string
	verbose, watch          bool
	format                  *format
}

func newTest(a *app) *cobra.Command {
	o := &testOptions{}
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the policy tests",
		Long:  "Test runs the tests in tests/, or in the files and folders that you name.\nIt uses the gateway's engine, and calls no tool.",
		Example: `  dogwood test
  dogwood test tests/refunds.yaml --run cap --watch
  dogwood test --coverage --min-coverage 100 --lcov lcov.info
  dogwood test --mutate --min-score 90
  dogwood test --cedar tests.json --policies policy.cedar`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := o.complete(cmd, paths); err != nil {
				return err
			}
			if o.watch {
				return a.watchTests(cmd.Context(), o)
			}
			return a.runTests(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.run, "run", "", "run only the tests whose name matches this `regexp`")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "also list the tests that pass")
	flags.BoolVar(&o.watch, "watch", false, "run again whenever a file is saved")
	flags.BoolVar(&o.Coverage, "coverage", false, "show the policies, rules, conditions and tools that no test exercises")
	flags.Float64Var(&o.MinCoverage, "min-coverage", 0, "fail below this `percentage`; implies --coverage")
	flags.StringVar(&o.lcov, "lcov", "", "write coverage to this `file` as LCOV; implies --coverage")
	flags.BoolVar(&o.Mutate, "mutate", false, "make small mistakes in each policy and rule, and show those that no test notices")
	flags.Float64Var(&o.MinScore, "min-score", 0, "fail if under this `percentage` of mutants is killed; implies --mutate")
	flags.StringVar(&o.cedar, "cedar", "", "run this `file`, written for cedar run-tests, without a workspace")
	flags.StringVar(&o.policies, "policies", "", "the policy `file` for --cedar, in Cedar's or JSON notation")
	flags.StringVar(&o.schema, "schema", "", "a Cedar schema `file` for --cedar")
	flags.StringVar(&o.links, "template-linked", "", "a `file` of template links for --cedar; it must be empty, as templates are not supported")
	o.format = formatFlag(cmd, gateFormats...)
	return cmd
}

func (o *testOptions) complete(cmd *cobra.Command, paths []string) (err error) {
	o.paths = paths
	o.Coverage = o.Coverage || o.lcov != "" || cmd.Flags().Changed("min-coverage")
	o.Mutate = o.Mutate || cmd.Flags().Changed("min-score")
	isPercentage := func(n float64) bool { return n >= 0 && n <= 100 }
	switch {
	case !isPercentage(o.MinCoverage) || !isPercentage(o.MinScore):
		return errors.New("--min-coverage and --min-score take a percentage from 0 to 100")
	case o.MinCoverage > 0 && o.MinCoverage < 1 || o.MinScore > 0 && o.MinScore < 1:
		return errors.New("--min-coverage and --min-score take a percentage: write 90, not 0.9")
	case (o.cedar == "") != (o.policies == "") || o.schema+o.links != "" && o.cedar == "":
		return errors.New("--cedar and --policies go together, and --schema and --template-linked with both")
	case o.cedar != "" && (o.Coverage || o.Mutate || len(paths) > 0):
		return errors.New("--cedar runs one file, with no paths, coverage or mutation")
	case o.watch && slices.Contains(append([]string{o.cedar, o.policies, o.schema, o.links}, paths...), "-"):
		return errors.New("--watch cannot read standard input")
	}
	if o.Run, err = regexp.Compile(o.run); err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	return nil
}

func (a *app) runTests(ctx context.Context, o *testOptions) error {
	run := a.runWorkspaceTests
	if o.cedar != "" {
		run = a.runCedarTests
	}
	result, dir, err := run(ctx, o)
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case len(result.Tests) == 0 && o.run != "":
		return fmt.Errorf("no test has a name that matches %q", o.run)
	case len(result.Tests) == 0 && (len(o.paths) > 0 || o.cedar != ""):
		return errors.New("there are no tests in the given files")
	case len(result.Tests) == 0:
		return fmt.Errorf("there are no tests in %s; write them as *.yaml files there, or start with dogwood init", filepath.Join(dir, "tests"))
	}
	if o.lcov != "" {
		if err := writeLCOV(o.lcov, dir, result.Coverage); err != nil {
			return fmt.Errorf("--lcov: %w", err)
		}
	}
	p := a.printer()
	if o.verbose && o.format.name == "text" {
		report.PassedTests(p, result)
	}
	return cmp.Or(report.Render(p, o.format.name, dir, report.Tests(result)), foundUnless(result.OK()))
}

func (a *app) runWorkspaceTests(ctx context.Context, o *testOptions) (*policytest.Result, string, error) {
	ws, err := a.load()
	if err != nil {
		return nil, "", err
	}
	var suite *policytest.Suite
	var problems source.Diagnostics
	if slices.Equal(o.paths, []string{"-"}) {
		file, unread := a.readTestInput("-")
		if file == nil {
			return nil, "", unread
		}
		suite, problems = policytest.Parse(ws, file)
	} else {
		suite, problems = policytest.Load(ws, o.paths)
	}
	if err := problems.Err(); err != nil {
		return nil, "", err
	}
	if o.Mutate {
		if err := policytest.CheckMutable(ws); err != nil {
			return nil, "", err
		}
	}
	return policytest.Run(ctx, ws, suite, o.Options), ws.Dir, nil
}

func (a *app) runCedarTests(_ context.Context, o *testOptions) (*policytest.Result, string, error) {
	var files [4]*source.File
	var problems source.Diagnostics
	for i, path := range []string{o.cedar, o.policies, o.schema, o.links} {
		if path != "" {
			file, unread := a.readTestInput(path)
			files[i], problems = file, append(problems, unread...)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, "", err
	}
	dir, err := os.Getwd()
	result, problems := policytest.RunCedar(files[0], files[1], files[2], files[3], o.Options)
	if problems.HasErrors() {
		err = problems.Err()
	}
	return result, dir, err
}

func (a *app) readTestInput(path string) (*source.File, source.Diagnostics) {
	if path == "-" {
		return source.Read("stdin", a.In)
	}
	return source.ReadPath(path)
}

// writeLCOV gives paths from the current folder, where CI tools look for them.
func writeLCOV(path, dir string, coverage *policytest.Coverage) error {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, dir); err == nil {
			dir = relative
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(report.LCOV(report.NewPrinter(file), coverage, dir), file.Close())
}
