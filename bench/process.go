package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// processLimit bounds the life of everything that the harness starts.
const processLimit = 30 * time.Minute

// outputFolder holds N.command, N.stdout and N.stderr for the Nth process started.
const outputFolder = "processes"

// process is a program that was started. Its output goes to files, so that the
// harness takes no processor time from it.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr string
	interrupt      context.CancelFunc
	ended          chan struct{}
	took           time.Duration
}

// command is a program with its arguments, and variables to add to the few that it inherits.
type command struct {
	dir   string
	args  []string
	env   []string
	input string // for standard input
}

func inDir(dir string, args ...string) command { return command{dir: dir, args: args} }

func (b *bench) start(ctx context.Context, c command) (*process, error) {
	b.started++
	name := filepath.Join(b.dir, outputFolder, fmt.Sprintf("%04d", b.started))
	if err := os.WriteFile(name+".command", fmt.Appendf(nil, "in %s\n%s\n", c.dir, strings.Join(slices.Concat(c.env, c.args), " ")), 0o600); err != nil {
		return nil, err
	}
	stdout, err := os.Create(name + ".stdout")
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := os.Create(name + ".stderr")
	if err != nil {
		return nil, err
	}
	defer stderr.Close()

	ctx, interrupt := context.WithTimeout(ctx, processLimit)
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, stdout, stderr
	if c.input != "" {
		cmd.Stdin = strings.NewReader(c.input)
	}
	// GOGC, DOGWOOD_*, a proxy or a collector's address would change what is measured.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "LANG=C.UTF-8"}, c.env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	p := &process{cmd: cmd, stdout: stdout.Name(), stderr: stderr.Name(), interrupt: interrupt, ended: make(chan struct{})}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		interrupt()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Callers look at the exit code.
		p.took = time.Since(started)
		interrupt()
		close(p.ended)
	}()
	return p, nil
}

// run runs a command to its end, which must have one of the given exit codes.
func (b *bench) run(ctx context.Context, c command, exitCodes ...int) (*process, error) {
	p, err := b.start(ctx, c)
	if err != nil {
		return nil, err
	}
	if <-p.ended; !slices.Contains(exitCodes, p.cmd.ProcessState.ExitCode()) {
		return nil, p.fault(fmt.Sprintf("ended with %s, not one of %d", p.cmd.ProcessState, exitCodes))
	}
	return p, nil
}

// serve starts a command, and waits until it listens at an address.
func (b *bench) serve(ctx context.Context, c command, address string) (*process, error) {
	p, err := b.start(ctx, c)
	if err != nil {
		return nil, err
	}
	return p, p.await(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// startLimit is how long a server may take to be ready.
const startLimit = 5 * time.Minute

// await waits until a server is ready. If it returns an error, the process has ended.
func (p *process) await(ready func() bool) error {
	for late := time.After(startLimit); !ready(); {
		select {
		case <-p.ended:
			return p.fault("ended before it was ready")
		case <-late:
			p.stop()
			return p.fault(fmt.Sprint("was not ready after ", startLimit))
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// logged counts a text in the standard error so far.
func (p *process) logged(text string) int {
	log, _ := os.ReadFile(p.stderr) // An unreadable log counts as empty.
	return strings.Count(string(log), text)
}

func (p *process) stop() {
	p.interrupt()
	<-p.ended
}

func (p *process) fault(what string) error {
	const shown = 2000
	var ends []string
	for _, name := range []string{p.stdout, p.stderr} {
		text, _ := os.ReadFile(name) // The fault is worth reporting without it.
		ends = append(ends, string(text[max(0, len(text)-shown):]))
	}
	return fmt.Errorf("%s %s\n%s", p.cmd, what, strings.TrimSpace(strings.Join(ends, "\n")))
}

func (p *process) output() (string, error) {
	text, err := os.ReadFile(p.stdout)
	return string(text), err
}

// decode reads the output as a stream. Reading it whole would raise this program's peak memory, which on Linux a
// later child starts from.
func (p *process) decode(into any) error {
	file, err := os.Open(p.stdout)
	if err != nil {
		return err
	}
	return errors.Join(json.UnmarshalRead(file, into), file.Close())
}

func (p *process) seconds() float64      { return p.took.Seconds() }
func (p *process) milliseconds() float64 { return p.seconds() * 1000 }

func (p *process) processorSeconds() float64 {
	return (p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()).Seconds()
}

// memoryRow compares the highest peak memory of some processes with a limit.
func memoryRow(work string, processes []*process, limitMiB float64) row {
	peaks := each(processes, (*process).peakMiB).highest()
	if peaks[0] == 0 {
		return row{work: work, failure: "not run: this system does not report peak memory"}
	}
	return row{work: work, result: peaks, unit: " MiB", target: under(limitMiB)}
}

func listenOnLoopback() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func freeAddress() (string, error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
