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
	cancel  context.CancelFunc // ends the work on last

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

// change notes a document's new text, that it was closed, or with no name that files on disk have changed.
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
	// Elsewhere, a folder called tests is somebody else's.
	if workspace.IsRoot(p.dir) {
		a.files.disk = workspace.Folder(p.dir)
		for name, doc := range a.open {
			a.files = a.files.with(name, doc.Text)
		}
	}
	p.server.survive(ctx, func() {
		a.load(current, earlier)
		p.publish(ctx, a, ofRules, a.problems)
		go p.server.survive(ctx, func() { p.followUp(ctx, a) })
	})

	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = a
	p.loaded.Broadcast()
}

// followUp reports on the tests, which takes longer and can wait.
func (p *project) followUp(ctx context.Context, a *analysis) {
	if a.isStale() {
		return
	}
	p.publish(ctx, a, ofTestFiles, a.tests().problems)
	select {
	case <-a.stale:
		return
	case <-time.After(pause):
	}
	if run := a.run(); !a.isStale() {
		p.publish(ctx, a, ofTestRuns, run.failures)
		if p.server.client.Capabilities.Workspace.CodeLens.RefreshSupport {
			p.server.ask(ctx, "workspace/codeLens/refresh", nil)
		}
	}
}

// current waits for a load that has every change so far. If the only ones are to
// except, which the caller reads for itself, the last load will do.
func (p *project) current(except *source.File) *analysis {
	p.mu.Lock()
	defer p.mu.Unlock()
	for wanted := p.changes; p.last.changes < wanted && (except == nil || p.last.ws == nil || !p.onlyChanged(except.Name)); {
		p.loaded.Wait()
	}
	return p.last
}

// extends reports whether a file is in one of the workspace's packs, as of any load.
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
