package upstream

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// inherited lists the only environment variables that a command gets by default.
// The rest may be the gateway's secrets, or another upstream's.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
	// Windows
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// grace is how long a command gets to exit, after its input ends and again after SIGTERM.
const grace = time.Second

// process is a running command, together with its child processes.
type process struct {
	command *exec.Cmd
	secrets []string
	stdin   *os.File
	stdout  *os.File
	stderr  tail
	exited  chan struct{}
	status  string // set before exited is closed
}

func startProcess(config *mcpConfig) (*process, error) {
	command, err := commandFor(config)
	if err != nil {
		return nil, err
	}
	p := &process{command: command, secrets: secrets(settings.Upstream{MCP: config.MCPUpstream}), exited: make(chan struct{})}
	// exec's own pipes close when the command exits, which could lose its last answer.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		_ = stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	p.stdin, p.stdout = stdin, stdout
	command.Stdin, command.Stdout, command.Stderr = childIn, childOut, &p.stderr
	command.SysProcAttr, command.WaitDelay = processAttributes(), grace/4
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, err
	}
	return p, nil
}

func commandFor(config *mcpConfig) (*exec.Cmd, error) {
	words := make([]string, len(config.Command))
	for i, word := range config.Command {
		var err error
		if words[i], err = settings.ExpandVariables(word); err != nil {
			return nil, err
		}
	}
	command := exec.Command(words[0], words[1:]...)
	if config.adopted {
		// The client chose this folder and these variables for the server.
		command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "DOGWOOD_") })
	} else {
		command.Dir, command.Env = config.dir, []string{} // nil would pass on everything
		for _, name := range inherited {
			if value, ok := os.LookupEnv(name); ok {
				command.Env = append(command.Env, name+"="+value)
			}
		}
	}
	return command, expandAll(config.Env, func(name, value string) { command.Env = append(command.Env, name+"="+value) })
}

func (p *process) run(started chan<- error) {
	// Linux kills the child when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := p.command.Start(); err != nil {
		started <- fmt.Errorf("start the command: %w", err)
		return
	}
	started <- nil
	_ = p.command.Wait() // ProcessState has the details.
	signalGroup(p.command.Process, true)
	p.status = p.command.ProcessState.String()
	close(p.exited)
	// A descendant that left the group may hold the pipes open.
	time.AfterFunc(grace, func() { _, _ = p.stdin.Close(), p.stdout.Close() })
}

// stop closes the command's input, then sends SIGTERM, and then SIGKILL. It returns once the command has exited.
func (p *process) stop() {
	_ = p.stdin.Close()
	for _, force := range []bool{false, true} {
		select {
		case <-p.exited:
			return
		case <-time.After(grace):
			signalGroup(p.command.Process, force)
		}
	}
	<-p.exited
}

func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		signalGroup(p.command.Process, true)
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu      sync.Mutex
	text    []byte
	cut     bool
	stopped bool
}

func (t *tail) Write(text []byte) (int, error) {
	const keep = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		if t.text = append(t.text, text...); len(t.text) > keep {
			t.text, t.cut = t.text[len(t.text)-keep:], true
		}
	}
	return len(text), nil
}

// discard forgets the text and keeps no more.
func (t *tail) discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text, t.stopped = nil, true
}

// String returns the kept text as whole lines, without terminal control characters.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if _, rest, _ := strings.Cut(text, "\n"); t.cut && rest != "" {
		text = rest
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}
