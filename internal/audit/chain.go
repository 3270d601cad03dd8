package audit

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// chain is one hash chain that this process may extend, because it holds the chain's file lock. A gateway takes over an
// idle chain when there is one. If each restart began a new chain, a whole chain could be deleted without anyone noticing.
type chain struct {
	dir     folder
	id      string
	logger  *slog.Logger
	release func()
	// lock identifies the locked file. If its path later names another file, the folder was deleted or replaced.
	lock     fs.FileInfo
	evidence evidence.Appender

	mu    sync.Mutex
	state state
}

func newChainID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// takeChain locks a chain and seals the journals that its last holder left.
// It returns archive.ErrBusy if a running gateway holds the chain.
func takeChain(ctx context.Context, dir folder, id string, logger *slog.Logger) (*chain, error) {
	release, err := dir.tryLock(lockKey(id))
	if err != nil {
		return nil, err
	}
	c := &chain{dir: dir, id: id, logger: logger, release: release, evidence: evidence.Appender{Dir: string(dir), Chain: id}}
	if c.lock, err = os.Stat(dir.Name(lockKey(id))); err == nil {
		err = c.recover(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return c, nil
}

// inPlace reports whether the folder is still the one in which the chain was taken.
func (c *chain) inPlace() bool {
	now, err := os.Stat(c.dir.Name(lockKey(c.id)))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || os.SameFile(now, c.lock))
}

func (c *chain) recover(ctx context.Context) error {
	unpin, err := c.dir.pin(ctx)
	if err != nil {
		return err
	}
	defer unpin()
	h, err := c.history(ctx)
	if err != nil {
		return err
	}
	c.state = h.state
	c.state.V = table.Version
	if !h.hasState && (len(h.parts) > 0 || h.start.Segment > 0) {
		c.logger.Error("an audit chain's file is missing; run dogwood audit verify", "file", c.dir.Name(stateKey(c.id)))
		c.state.Sealed, c.state.Lost = h.start, time.Now().UTC().Truncate(time.Second)
	}
	for _, p := range h.parts {
		if p.journal {
			err = c.sealLeftover(ctx, p)
		} else if p.last > c.state.Sealed.Segment {
			err = c.catchUp(ctx, p)
		}
		if err != nil {
			return p.fault(err)
		}
	}
	for _, p := range h.obsolete {
		if p.journal {
			err = errors.Join(err, c.dir.Remove(ctx, p.key))
		}
	}
	return err
}

func (c *chain) history(ctx context.Context) (*history, error) {
	inv, err := takeInventory(ctx, c.dir)
	if err != nil {
		return nil, err
	}
	h := inv.chain(c.id)
	return h, h.broken
}

// catchUp updates the chain's state for a sealed file whose writer died before it could do so.
func (c *chain) catchUp(ctx context.Context, p *part) error {
	t, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	return c.update(ctx, func(s *state) { s.Sealed = t.After })
}

func (c *chain) sealLeftover(ctx context.Context, p *part) error {
	if p.last <= c.state.Sealed.Segment {
		return errors.New("the file that it was sealed into is missing")
	}
	file, err := os.Open(p.name())
	if err != nil {
		return err
	}
	damaged, err := c.seal(ctx, file, p)
	file.Close()
	if err != nil {
		return err
	}
	c.logger.Info("sealed an audit journal that a hook or a stopped gateway left", "journal", p.name())
	return c.discard(ctx, p, damaged)
}

// seal turns the chain's next journal into a Parquet file. It can be repeated
// after any failure.
func (c *chain) seal(ctx context.Context, file io.ReaderAt, p *part) (damaged bool, err error) {
	foot := &table.Footer{V: table.Version, Chain: c.id, Day: p.day, Before: c.current().Sealed}
	// If an earlier journal was deleted, its number is skipped, so that verify reports the gap.
	foot.Before.Segment = p.first - 1
	scratch := c.dir.scratch(c.id)
	err = table.Write(scratch, func(add func(table.Row) error) (*table.Footer, error) {
		h := table.Hasher{Link: foot.Before}
		err := journal.Read(file, p.size, func(row table.Row, _ bool) error {
			h.Add(row)
			return add(row)
		})
		if _, damaged = errors.AsType[*journal.DamageError](err); damaged {
			c.logger.Error("an audit journal is damaged; its sound records are kept", "journal", p.name(), "error", err)
			err = nil
		}
		foot.After = table.Link{Segment: p.last, Rows: h.Rows, Hash: h.Hash}
		return foot, err
	})
	if err == nil {
		err = c.dir.Put(ctx, sealedKey(foot), scratch)
	}
	if err == nil {
		err = c.update(ctx, func(s *state) { s.Sealed = foot.After })
	}
	if err != nil {
		return false, fmt.Errorf("seal %s: %w", p.name(), err)
	}
	return damaged, nil
}

// discard removes a journal that has been sealed. A damaged one is moved aside for investigation instead.
func (c *chain) discard(ctx context.Context, p *part, damaged bool) error {
	if !damaged {
		return c.dir.Remove(ctx, p.key)
	}
	return ignoreNotExist(c.dir.Put(ctx, damagedDir+"/"+path.Base(p.key), p.name()))
}

func (c *chain) current() state {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *chain) update(ctx context.Context, change func(*state)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.state
	change(&next)
	if err := writeJSON(ctx, c.dir, stateKey(c.id), next); err != nil {
		return err
	}
	c.state = next
	return nil
}
