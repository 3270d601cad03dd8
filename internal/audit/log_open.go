package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Options configures a Log.
type Options struct {
	Dir string
	// Retention is how long records are kept; zero is for ever.
	Retention time.Duration
	// Archive is an s3://bucket/prefix that sealed files move to.
	Archive string
	// Evidence configures the storing of results. In its zero value, none are stored and none expire.
	Evidence settings.Evidence
	Logger   *slog.Logger
}

// OptionsOf says where and how the workspace in a folder keeps its log.
func OptionsOf(root string, kept settings.Audit) Options {
	return Options{Dir: workspace.Resolve(root, kept.Dir), Archive: kept.Archive, Retention: kept.Retention, Evidence: kept.Evidence}
}

// tuning holds the settings that only tests change.
type tuning struct {
	// A journal is retired at rotateAfter and sealed at most linger later.
	rotateAfter, linger time.Duration
	rotateBytes         int64
	tick, upkeepEvery   time.Duration
	create              func(path string) (journal.File, error)
	freeSpace           func(dir string) (free uint64, known bool)
}

var defaultTuning = tuning{
	rotateAfter: 30 * time.Second, linger: 15 * time.Second, rotateBytes: 64 << 20,
	tick: 250 * time.Millisecond, upkeepEvery: time.Minute, create: createJournal, freeSpace: freeSpace,
}

// Open starts a log in a folder, after sealing the journals of dead gateways.
func Open(options Options) (*Log, error) { return open(options, defaultTuning) }

func open(options Options, tuned tuning) (*Log, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	l := &Log{
		options: options, tuning: tuned, dir: folder(options.Dir),
		sealNow: make(chan struct{}, 1), uploadNow: make(chan struct{}, 1),
	}
	l.changed.L = &l.mu
	var err error
	if options.Archive != "" {
		if l.archive, err = archive.Open(options.Archive); err != nil {
			return nil, err
		}
	}
	if l.chain, err = claimChain(context.Background(), l.dir, options); err != nil {
		return nil, fmt.Errorf("open the audit log in %s: %w", options.Dir, err)
	}
	l.last = l.chain.current().Sealed.Segment
	if options.Evidence.On {
		l.evidence = options.evidenceWriter(&l.chain.evidence, tuned.freeSpace)
	}
	l.watchSpace()
	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	l.workers.Go(func() { l.sealLoop(ctx) })
	if tuned.upkeepEvery > 0 {
		l.workers.Go(func() { l.upkeepLoop(ctx) })
	}
	if l.archive != nil {
		l.workers.Go(func() { l.uploadLoop(ctx) })
	}
	return l, nil
}

// claimChain seals the leftover journals of every idle chain, and keeps the first usable chain locked for this process.
// If there is none, it starts a new chain.
func claimChain(ctx context.Context, dir folder, options Options) (claimed *chain, err error) {
	if lock, err := createFile(dir.Name(readersLock)); err == nil {
		lock.Close()
	}
	inv, err := takeInventory(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, h := range inv.chains {
		if claimed != nil && !h.hasJournals() {
			continue
		}
		c, err := takeChain(ctx, dir, h.id, options.Logger)
		switch {
		case errors.Is(err, archive.ErrBusy):
		case err != nil:
			options.Logger.Error("an audit chain cannot be continued; run dogwood audit verify", "chain", h.id, "error", err)
		// A chain is not continued into a different archive, because a chain that is split across two could be verified in neither.
		case claimed == nil && (c.state.Archived.Segment == 0 || c.state.Archive == options.Archive):
			claimed = c
		default:
			c.release()
		}
	}
	for claimed == nil {
		if claimed, err = takeChain(ctx, dir, newChainID(), options.Logger); err != nil {
			return nil, err
		}
	}
	if err := claimed.update(ctx, func(s *state) { s.Archive = options.Archive }); err != nil {
		claimed.release()
		return nil, err
	}
	return claimed, nil
}
