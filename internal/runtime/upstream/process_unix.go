//go:build unix

package upstream

import (
	"os"
	"syscall"
)

// processAttributes gives the command a process group of its own. A launcher such
// as npx can then be ended with its children, and Ctrl-C does not reach it while
// the gateway is still draining.
func processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(attributes)
	return attributes
}

func signalGroup(leader *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-leader.Pid, signal) // The group may be gone already.
}
