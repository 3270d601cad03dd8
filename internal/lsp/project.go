package lsp

import (
	"context"
	"maps"
	"sync"
	"testing/fstest"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// pause is how long typing must stop before tests and traces are run.
const pause = 200 * time.Millisecond

// project is one workspace, which is loaded again after each change.
type project struct {
	server *server
	dir    string
	wake   chan struct{}

	mu      sync.Mutex
	loaded  *sync.Cond
	open    map[string]*document // by name; replaced on each change, never edited
	changes int
	last    *analysis
	cancel  context.CancelFunc // cancels the work on the latest analysis

	publisher
}

func newProject(ctx context.Context, s *server, dir string) *project {
	p := &project{server: s, dir: dir, wake: make(chan struct{}, 1), open: map[string]*document{}, last: &analysis{}, cancel: func() {}}
	p.loaded = sync.NewCond(&p.mu)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-p.wake:
				p.reload(ctx)
			}
		}
	}()
	return p
}

// change records a document's new text and schedules a reload. A nil doc means that the document was closed, and an
// empty name means that files on disk have changed.
func (p *project) change(name string, doc *document) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open = maps.Clone(p.open); doc == nil {
		delete(p.open, name)
	} else {
		p.open[name] = doc
	}
	p.changes++
	p.cancel()
	select {
	case p.wake <- struct{}{}:
	default: // A load is due already, and will see this too.
	}
}

func (p *project) reload(ctx context.Context) {
	current, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	a, earlier := &analysis{project: p, open: p.open, changes: p.changes, stale: current.Done()}, p.last
	p.cancel = cancel
	p.mu.Unlock()

	a.files = overlay{disk: fstest.MapFS{}, dir: p.dir}
	// A folder that is not a workspace is not read, because its tests/ or policies/ may belong to another program.
	if workspace.IsRoot(p.dir) {
		a.files.disk = workspace.Folder(p.dir)
		for name, doc := range a.open {
			a.files = a.files.with(name, doc.Text)
		}
	}
	p.server.logPanics(ctx, func() {
		a.load(current, earlier)
		p.publish(ctx, a, rulesStage, a.problems)
		go p.server.logPanics(ctx, func() { p.followUp(ctx, a) })
	})

	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = a
	p.loaded.Broadcast()
}

// followUp publishes the problems in the test files and then the results of the tests. Both are slower than lint, so
// they are published after it.
func (p *project) followUp(ctx context.Context, a *analysis) {
	if a.isStale() {
		return
	}
	p.publish(ctx, a, testFilesStage, a.tests().problems)
	select {
	case <-a.stale:
		return
	case <-time.After(pause):
	}
	if run := a.run(); !a.isStale() {
		p.publish(ctx, a, testRunsStage, run.failures)
		if p.server.client.Capabilities.Workspace.CodeLens.RefreshSupport {
			p.server.ask(ctx, "workspace/codeLens/refresh", nil)
		}
	}
}

// current waits for a load that includes every change so far. If only the file except has changed, it returns the
// last load at once, because the caller has that file's new text itself.
func (p *project) current(except *source.File) *analysis {
	p.mu.Lock()
	defer p.mu.Unlock()
	for wanted := p.changes; p.last.changes < wanted && (except == nil || p.last.ws == nil || !p.onlyChanged(except.Name)); {
		p.loaded.Wait()
	}
	return p.last
}

// extends reports whether a file is in one of the workspace's packs. It uses the last load, even if that is stale.
func (p *project) extends(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.last.changes == 0 {
		p.loaded.Wait()
	}
	return p.last.ws != nil && p.last.ws.PackOf(name) != nil
}

func (p *project) onlyChanged(name string) bool {
	return maps.EqualFunc(p.open, p.last.open, func(now, then *document) bool { return now == then || now.Name == name })
}
