//go:build unix

package state

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

// mapMarks maps the marks file into memory, and creates it if necessary.
// The caller must hold the database's write lock, so that only one process creates the file.
func mapMarks(path string) (*marks, error) {
	const size = int64(unsafe.Sizeof([markSlots]mark{}))
	shared, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	info, err := shared.Stat()
	if err != nil {
		return nil, err
	}
	// The file is filled with real zeros. On a full disk, the first write to a hole in a sparse file would crash the process.
	if _, err := shared.WriteAt(make([]byte, max(0, size-info.Size())), info.Size()); err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(int(shared.Fd()), 0, int(size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	m := &marks{slots: (*[markSlots]mark)(unsafe.Pointer(&memory[0]))}
	runtime.AddCleanup(m, func(memory []byte) { _ = syscall.Munmap(memory) }, memory)
	return m, nil
}
