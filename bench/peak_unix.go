//go:build unix

package main

import (
	"runtime"
	"syscall"
)

// peakMiB is the most memory that a process held, once it has ended.
func (p *process) peakMiB() float64 {
	peak := float64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20) // It counts bytes; the others, KiB.
	}
	return peak / (1 << 10)
}
