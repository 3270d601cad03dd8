package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// goBenchmarks holds the output of Go benchmarks, by name and then by unit.
type goBenchmarks map[string]map[string]series

// goBench runs the benchmarks of a package under internal/ that match a pattern. The
// whole binary is run once a round, which interleaves its sub-benchmarks. They check
// their own answers.
func (b *bench) goBench(ctx context.Context, pkg, pattern string, rounds int, flags ...string) (goBenchmarks, error) {
	binary := filepath.Join(b.dir, filepath.Base(pkg)+".test")
	if _, err := os.Stat(binary); err != nil {
		if err := b.goCommand(ctx, "test", "-c", "-vet=off", "-o", binary, "./internal/"+pkg); err != nil {
			return nil, err
		}
	}
	args := []string{binary, "-test.run=^$", "-test.bench=" + pattern, fmt.Sprintf("-test.benchtime=%dms", b.size(400, 20))}
	found := goBenchmarks{}
	for range rounds {
		p, err := b.run(ctx, inDir(filepath.Join(b.root, "internal", pkg), append(args, flags...)...), 0)
		if err != nil {
			return nil, err
		}
		output, err := p.output()
		if err != nil {
			return nil, err
		}
		found.read(output)
	}
	return found, nil
}

var (
	benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)$`)
	metric        = regexp.MustCompile(`([\d.]+) (\S+)`)
)

func (g goBenchmarks) read(output string) {
	for _, line := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		name := line[1]
		if g[name] == nil {
			g[name] = map[string]series{}
		}
		for _, match := range metric.FindAllStringSubmatch(line[2], -1) {
			if value, err := strconv.ParseFloat(match[1], 64); err == nil {
				g[name][match[2]] = append(g[name][match[2]], value)
			}
		}
	}
}

// get returns one metric of each named benchmark. One that was renamed or skipped is an error.
func (g goBenchmarks) get(unit string, names ...string) ([]series, error) {
	var all []series
	for _, name := range names {
		values := g[name][unit]
		if len(values) == 0 {
			return nil, fmt.Errorf("no %s from Benchmark%s", unit, name)
		}
		all = append(all, values)
	}
	return all, nil
}

// elapsed shows nanoseconds in a unit that suits them.
func elapsed(nanoseconds series) string {
	scaled, unit := inTimeUnit(nanoseconds)
	return scaled.in(unit)
}

func inTimeUnit(nanoseconds series) (series, string) {
	scaled := nanoseconds
	for unit := range strings.FieldsSeq("ns µs ms") {
		if scaled.median() < 1000 {
			return scaled, " " + unit
		}
		scaled = scaled.times(1e-3)
	}
	return scaled, " s"
}
