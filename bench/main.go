// Command bench measures Dogwood beside its peers, on the same work, and prints
// the results as Markdown. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// scenario is one named benchmark.
type scenario struct {
	name string
	run  func(context.Context, *bench) error
	// onRequest keeps a scenario that takes minutes out of the default run.
	onRequest bool
}

var scenarios = []scenario{
	{name: "replay", run: replay},
	{name: "replay-totals", run: replayTotals},
	{name: "coding-agent", run: codingAgent},
	{name: "decide", run: decide},
	{name: "tests", run: policyTests},
	{name: "coverage", run: coverageGrowth},
	{name: "facts", run: factsGrowth},
	{name: "huge-yaml", run: hugeYAML},
	{name: "prove", run: proofs},
	{name: "invoke", run: invoke},
	{name: "mcp-proxy", run: besideMCPProxy},
	{name: "contextforge", run: besideContextForge},
	{name: "masks", run: masks},
	{name: "startup", run: startup},
	{name: "hook", run: hookProcess},
	{name: "build", run: firstBuild, onRequest: true},
	{name: "lint", run: lintAndDiff},
	{name: "lsp", run: editing},
	{name: "suite", run: largeSuites},
	{name: "regress", run: cassettes},
	{name: "python", run: pythonWrap},
	{name: "state", run: stores},
	{name: "writes", run: writesBesideBaseline, onRequest: true},
	{name: "audit", run: auditLog},
	{name: "overload", run: overload},
	{name: "audit-large", run: largeAuditLog, onRequest: true},
}

// Exit codes, as dogwood's own.
const (
	allMet      = 0
	fellShort   = 1 // a target was missed, or a comparison was not run
	couldNotRun = 2 // also when two sides gave different answers
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, out, progress io.Writer) int {
	b := &bench{}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(progress)
	flags.StringVar(&b.dogwood, "dogwood", "", "the `binary` to measure (default: build ./cmd/dogwood)")
	flags.StringVar(&b.baseline, "baseline", "", "an earlier `binary`, for the scenario writes")
	flags.StringVar(&b.checkout, "baseline-source", "", "an earlier checkout's `folder`, for the scenario build")
	flags.StringVar(&b.dir, "keep", "", "work in this new or empty `folder`, and keep the workspaces and a list of the commands run")
	flags.IntVar(&b.fixedRounds, "rounds", 0, "how many times to run each side (default: 3 to 21, by scenario)")
	flags.BoolVar(&b.quick, "quick", false, "small sizes, to try the harness; targets are not judged")
	role := flags.String("as", "", "be one of the servers that scenarios start: proxy or mcp-server")
	flags.Usage = func() {
		fmt.Fprintf(progress, "usage: go run ./bench [FLAGS] [SCENARIO...]\nscenarios: %s\n", scenarioNames())
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return allMet
	} else if err != nil {
		return couldNotRun
	}
	code, err := allMet, error(nil)
	if *role != "" {
		err = serveAs(ctx, *role, flags.Args())
	} else {
		code, err = b.measure(ctx, flags.Args(), out, progress)
	}
	if err != nil {
		fmt.Fprintln(progress, "bench:", err)
		return couldNotRun
	}
	return code
}

func serveAs(ctx context.Context, role string, args []string) error {
	switch {
	case role == "proxy" && len(args) == 2:
		return serveProxy(ctx, args[0], args[1])
	case role == "mcp-server":
		return serveMCPLines(os.Stdin, os.Stdout)
	}
	return errors.New("write -as proxy ADDRESS URL, or -as mcp-server")
}

func (b *bench) measure(ctx context.Context, names []string, out, progress io.Writer) (int, error) {
	chosen, err := choose(names)
	if err != nil {
		return couldNotRun, err
	}
	if b.keep = b.dir != ""; b.keep {
		b.dir, err = emptyFolder(b.dir)
	} else {
		b.dir, err = os.MkdirTemp("", "dogwood-bench-")
	}
	if err != nil {
		return couldNotRun, err
	}
	defer b.discard(b.dir)
	if err := b.prepare(ctx); err != nil {
		return couldNotRun, err
	}
	fmt.Fprintf(out, "%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	return b.runAll(ctx, chosen, out, progress), nil
}

// runAll runs the scenarios. After a failure it carries on, and prints none of the failed scenario's figures.
func (b *bench) runAll(ctx context.Context, chosen []scenario, out, progress io.Writer) int {
	code := allMet
	for _, s := range chosen {
		start, before := time.Now(), b.results
		err := s.run(ctx, b)
		if absent, ok := errors.AsType[missing](err); ok {
			b.notRun(s.name, "", absent)
		} else if err != nil {
			fmt.Fprintf(progress, "bench: %s: %v\n", s.name, err)
			b.results, code = before, couldNotRun
			b.add(row{work: s.name, failure: "FAILED"})
		}
		fmt.Fprintf(progress, "%s took %s\n", s.name, time.Since(start).Round(100*time.Millisecond))
		if ctx.Err() != nil {
			return couldNotRun
		}
	}
	if !b.print(out, !b.quick) {
		code = max(code, fellShort)
	}
	return code
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.onRequest }), nil
	}
	var chosen []scenario
	for _, name := range names {
		at := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no scenario is named %q; put flags first, and choose from %s", name, scenarioNames())
		}
		chosen = append(chosen, scenarios[at])
	}
	return chosen, nil
}

func scenarioNames() string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}
