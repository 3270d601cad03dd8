package prove

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// DefaultTimeout is how long z3 may take over one question.
const DefaultTimeout = 10 * time.Second

var (
	errNoSolver = errors.New("it takes the z3 solver, which is not on the PATH; install it with apt install z3, brew install z3 or pip install z3-solver")
	errTimeout  = errors.New("z3 timed out")
)

// solver asks one z3 process many questions. The process starts at the first question.
type solver struct {
	timeout time.Duration

	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader

	// impossible holds the questions with no model, as many tools ask the same.
	impossible map[[sha256.Size]byte]bool
}

func newSolver(timeout time.Duration) *solver {
	return &solver{timeout: timeout, impossible: map[[sha256.Size]byte]bool{}}
}

// HasSolver reports whether z3 is on the PATH.
func HasSolver() bool {
	_, err := exec.LookPath("z3")
	return err == nil
}

func (s *solver) start() error {
	path, err := exec.LookPath("z3")
	if err != nil {
		return errNoSolver
	}
	process := exec.Command(path, "-in", "-smt2")
	if s.in, err = process.StdinPipe(); err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return fmt.Errorf("start z3: %w", err)
	}
	s.process, s.out = process, bufio.NewReader(out)
	return nil
}

func (s *solver) close() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It keeps nothing, and may have ended already.
		_ = s.process.Wait()
		s.process = nil
	}
}

// check asks for a model. When a question mixes integers and reals, z3 can get stuck with one random seed and
// answer at once with another. So it makes a few short attempts before the one without a time limit.
const check = `(check-sat-using (then simplify propagate-values solve-eqs simplify (or-else
	(try-for smt 200) (try-for (using-params smt :random_seed 1) 400) (try-for (using-params smt :random_seed 2) 800) (using-params smt :random_seed 3))))`

// satisfiable reports whether a script has a model, which evaluate can then read.
func (s *solver) satisfiable(ctx context.Context, script string, timeout time.Duration) (bool, error) {
	key := sha256.Sum256([]byte(script))
	if s.impossible[key] {
		return false, nil
	}
	forget := "(pop)"
	if s.process == nil {
		if err := s.start(); err != nil {
			return false, err
		}
		forget = ""
	}
	started := time.Now()
	answer, err := s.ask(ctx, fmt.Sprintf("%s(push)\n%s%s", forget, script, check), timeout)
	switch {
	case answer == "sat":
		return true, nil
	case answer == "unsat":
		s.impossible[key] = true
		return false, nil
	case ctx.Err() == nil && time.Since(started) >= timeout:
		err = fmt.Errorf("%w after %s; raise --timeout, or bound the arguments in the schema", errTimeout, timeout)
	case answer == "unknown":
		err = errors.New("z3 could not decide it, as can happen when two arguments are multiplied")
	case err == nil:
		err = fmt.Errorf("z3 answered %.200q", answer)
	}
	s.close()
	return false, err
}

// evaluate returns a term's value in the last model.
func (s *solver) evaluate(ctx context.Context, term string) (string, error) {
	if s.process == nil {
		return "", errors.New("z3 stopped without an answer")
	}
	answer, err := s.ask(ctx, "(eval "+term+" :completion true)", s.timeout)
	if answer = joined(answer); err == nil && (answer == "" || !isLiteral(answer) && rationalOf(answer) == nil) {
		err = fmt.Errorf("z3 gave %.200q for a value", answer)
	}
	return answer, err
}

// ask returns all that z3 prints for some commands, so that a complaint about
// one of them cannot pass unseen before an "unsat". The time limit is kept here,
// because z3 can overrun its own.
func (s *solver) ask(ctx context.Context, commands string, timeout time.Duration) (string, error) {
	const end = "end-of-answer"
	type reply struct {
		text string
		err  error
	}
	in, out, replies := s.in, s.out, make(chan reply, 1)
	go func() { _, _ = fmt.Fprintf(in, "%s\n(echo %q)\n", commands, end) }() // If it fails, so does reading.
	go func() {
		var text strings.Builder
		for {
			line, err := out.ReadString('\n')
			if err != nil || strings.TrimSpace(line) == end {
				replies <- reply{strings.TrimSpace(text.String()), err}
				return
			}
			text.WriteString(line)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case r := <-replies:
		if r.err == nil {
			return r.text, nil
		}
		s.close()
		return "", errors.New("z3 stopped without an answer")
	case <-ctx.Done():
		s.close()
		return "", ctx.Err()
	}
}
