package audit

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

const writerVariable = "DOGWOOD_TEST_WRITER"

func TestMain(m *testing.M) {
	if job := os.Getenv(writerVariable); job != "" {
		first, dir, _ := strings.Cut(job, " ")
		writeUntilKilled(dir, must(strconv.Atoi(first)))
	}
	os.Exit(m.Run())
}

// writeUntilKilled says which calls reached their tool and which were answered.
// Its journals are small, so that it is often killed while it seals or merges.
func writeUntilKilled(dir string, first int) {
	tuned := defaultTuning
	tuned.rotateBytes, tuned.tick, tuned.upkeepEvery = 2000, time.Millisecond, time.Millisecond
	fmt.Println("starting")
	l := must(open(Options{Dir: dir}, tuned))
	const callers = 4
	for caller := range callers {
		go func() {
			for n := first + caller; ; n += callers {
				if n%3 == 0 {
					check(l.Intent(context.Background(), call(n)))
					fmt.Println("reached", n)
				}
				time.Sleep(100 * time.Microsecond)
				record(l, call(n))
				fmt.Println("answered", n)
			}
		}()
	}
	time.Sleep(time.Minute)
	os.Exit(1)
}

func TestAKilledWriterLosesNothing(t *testing.T) {
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	said := map[int]string{}
	for round := range 100 {
		child := exec.Command(must(os.Executable()))
		child.Env = append(os.Environ(), fmt.Sprintf("%s=%d %s", writerVariable, round*1_000_000, dir))
		child.Stderr = os.Stderr
		lines := bufio.NewScanner(must(child.StdoutPipe()))
		check(child.Start())
		// Some die while they recover from the last death, the rest under load.
		for count, fatal := 0, random.IntN(4)*25; lines.Scan(); count++ {
			if count == fatal {
				time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
				check(child.Process.Kill())
			}
			if event, n, ok := strings.Cut(lines.Text(), " "); ok {
				said[must(strconv.Atoi(n))] = event
			}
		}
		if _ = child.Wait(); child.ProcessState.ExitCode() == 2 {
			t.Fatal("the writer panicked")
		}
		if round%20 == 19 {
			wantSound(t, dir)
		}
	}
	run(t, dir)
	wantSound(t, dir)
	held := map[string]*trace.Record{}
	for _, r := range readAll(dir) {
		if held[r.CallID] != nil {
			t.Fatalf("%s is in the log twice", r.CallID)
		}
		held[r.CallID] = r
	}
	for n, event := range said {
		if r := held[call(n).CallID]; r == nil || event == "answered" && r.ExecutionStatus != trace.Success {
			t.Fatalf("call %d was %s, and the log has %+v", n, event, r)
		}
	}
	if len(said) < 1000 || len(journalsIn(dir)) > 0 {
		t.Errorf("%d calls were made, and journals %v are left", len(said), journalsIn(dir))
	}
}
