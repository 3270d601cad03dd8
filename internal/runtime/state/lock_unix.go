//go:build unix

package state

import (
	"os"
	"syscall"
)

// lockFile locks a file that stays open. gofrs/flock would open and close it for every call.
func lockFile(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

func unlockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }
