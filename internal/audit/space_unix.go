//go:build linux || darwin

package audit

import (
	"os"

	"golang.org/x/sys/unix"
)

// freeSpace returns the bytes that this process may still write to a folder's
// disk, if the system tells.
func freeSpace(dir string) (free uint64, known bool) {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	if os.Geteuid() == 0 {
		return disk.Bfree * uint64(disk.Bsize), true
	}
	return disk.Bavail * uint64(disk.Bsize), true
}
