package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// firstBuild compiles this checkout and an earlier one as a newcomer would: with default
// flags and an empty build cache. They run at once, so that both meet the same load.
func firstBuild(ctx context.Context, b *bench) error {
	if b.checkout == "" {
		return missing("-baseline-source, a checkout of commit 4c26c03")
	}
	if _, err := program("strip"); err != nil {
		return err
	}
	baseline, err := filepath.Abs(b.checkout)
	if err != nil {
		return err
	}
	var builds []*coldBuild
	for _, side := range [][2]string{{"build", b.root}, {"build-baseline", baseline}} {
		build, err := b.startBuild(ctx, side[0], side[1])
		if err != nil {
			return err
		}
		defer b.discard(build.dir)
		defer build.stop()
		builds = append(builds, build)
	}
	var seconds, sizes []series
	for _, build := range builds {
		size, err := b.strippedMB(ctx, build)
		if err != nil {
			return err
		}
		seconds, sizes = append(seconds, series{build.processorSeconds()}), append(sizes, series{size})
	}
	b.add(
		row{
			work: "a first build, processor time", ours: seconds[0].in(" s"), beside: "the baseline: " + seconds[1].in(" s"),
			result: seconds[0].over(seconds[1]), unit: "× the time", target: under(0.6),
		},
		row{work: "the stripped binary", beside: "the baseline: " + sizes[1].in(" MB"), result: sizes[0], unit: " MB", target: under(110)},
	)
	return nil
}

// coldBuild is a go build. Its folder holds its cache, its binary, and actions.json,
// which has the time of each package.
type coldBuild struct {
	*process
	dir string
}

func (b *bench) startBuild(ctx context.Context, name, source string) (*coldBuild, error) {
	dir, err := b.folder(name, nil)
	if err != nil {
		return nil, err
	}
	// Downloads are not measured, so they come first.
	if err := b.goCommand(ctx, "-C", source, "mod", "download"); err != nil {
		return nil, err
	}
	modules, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
	if err != nil {
		return nil, err
	}
	build := inDir(source, "go", "build", "-p", "1", "-buildvcs=false",
		"-debug-actiongraph", filepath.Join(dir, "actions.json"), "-o", filepath.Join(dir, "dogwood"), "./cmd/dogwood")
	build.env = []string{"GOCACHE=" + filepath.Join(dir, "cache"), "GOMODCACHE=" + strings.TrimSpace(string(modules))}
	compiler, err := b.start(ctx, build)
	return &coldBuild{compiler, dir}, err
}

// strippedMB waits for a build, strips its binary, and checks that it still runs.
func (b *bench) strippedMB(ctx context.Context, build *coldBuild) (float64, error) {
	if <-build.ended; !build.cmd.ProcessState.Success() {
		return 0, build.fault("failed")
	}
	binary := filepath.Join(build.dir, "dogwood")
	for _, args := range [][]string{{"strip", binary}, {binary, "--version"}} {
		if _, err := b.run(ctx, inDir(build.dir, args...), 0); err != nil {
			return 0, err
		}
	}
	stripped, err := os.Stat(binary)
	if err != nil {
		return 0, err
	}
	return float64(stripped.Size()) / 1e6, nil
}
