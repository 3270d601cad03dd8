package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// presence checks that the store's files are still the ones that were opened. A deleted file keeps working for a process
// that has it open, while the next gateway creates a new one. Each of the two would then allow a cap's full amount.
type presence struct {
	opened map[string]fs.FileInfo
	seenAt atomic.Pointer[time.Time]
}

func (p *presence) note(paths ...string) error {
	p.opened = map[string]fs.FileInfo{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Windows has no marks.
		} else if err != nil {
			return err
		}
		p.opened[path] = info
	}
	return nil
}

func (p *presence) check() error {
	start := time.Now()
	for path, opened := range p.opened {
		info, err := os.Stat(path)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case err != nil || !os.SameFile(info, opened) || info.Size() == 0 && opened.Size() > 0:
			p.seenAt.Store(nil)
			return fmt.Errorf("%s: %w", path, ErrGone)
		}
	}
	p.seenAt.Store(&start)
	return nil
}

// checkRecently skips the check if one passed in the last millisecond, which saves a busy gateway's reads some system calls.
// No other gateway can create new files and write to them in so short a time.
func (p *presence) checkRecently() error {
	if at := p.seenAt.Load(); at != nil && time.Since(*at) < time.Millisecond {
		return nil
	}
	return p.check()
}
