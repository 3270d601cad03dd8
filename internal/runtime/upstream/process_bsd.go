//go:build unix && !linux

package upstream

import "syscall"

// dieWithParent has no equal here: when the gateway is killed, a command sees its input end.
func dieWithParent(*syscall.SysProcAttr) {}
