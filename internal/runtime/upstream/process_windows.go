package upstream

import (
	"os"
	"syscall"
)

// processAttributes keeps Ctrl-C from reaching the command while the gateway is still draining.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// signalGroup ends the command itself; its children see their input end.
func signalGroup(leader *os.Process, _ bool) {
	_ = leader.Kill() // It may be gone already.
}
