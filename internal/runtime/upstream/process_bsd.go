//go:build unix && !linux

package upstream

import "syscall"

// dieWithParent does nothing, because these systems have no Pdeathsig. If the gateway is killed, the command sees its input end.
func dieWithParent(*syscall.SysProcAttr) {}
