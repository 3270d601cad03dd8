package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Problems come in three lots, each as soon as it is known.
const (
	ofRules = iota
	ofTestFiles
	ofTestRuns
	lots
)

// lotOf returns the lot that has most to say of a file.
func lotOf(name string) int {
	if strings.Contains("/"+name, "/tests/") || strings.HasPrefix(name, "questions/") {
		return ofTestFiles
	}
	return ofRules
}

// publisher remembers what the editor shows.
type publisher struct {
	publishing sync.Mutex
	shown      [lots]map[string][]diagnostic // by file
	from       [lots]*analysis
}

// publish replaces one lot. It tells the editor of each file whose problems, or whose text, changed.
func (p *project) publish(ctx context.Context, a *analysis, lot int, problems source.Diagnostics) {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	earlier, before, now := p.from[lot], p.shown[lot], map[string][]diagnostic{}
	if earlier != nil && earlier.changes > a.changes {
		return
	}
	for _, problem := range problems {
		now[problem.File] = append(now[problem.File], diagnosticOf(problem))
	}
	p.from[lot], p.shown[lot] = a, now

	var changed []string
	for name, doc := range a.open {
		if lotOf(name) == lot && (earlier == nil || earlier.open[name] != doc) {
			changed = append(changed, name)
		}
	}
	for _, files := range []map[string][]diagnostic{before, now} {
		for name := range files {
			if !slices.Equal(before[name], now[name]) {
				changed = append(changed, name)
			}
		}
	}
	slices.Sort(changed)
	for _, name := range slices.Compact(changed) {
		all := []diagnostic{}
		for _, shown := range p.shown {
			all = append(all, shown[name]...)
		}
		message := object{"uri": a.uriOf(name), "diagnostics": all}
		if doc := a.open[name]; doc != nil {
			message["version"] = doc.version
		}
		_ = p.server.conn.Notify(ctx, "textDocument/publishDiagnostics", message) // If the editor has gone, the reading ends too.
	}
}

// uriOf spells an open file as the editor does.
func (a *analysis) uriOf(name string) string {
	if doc := a.open[name]; doc != nil {
		return doc.uri
	}
	return uriOf(workspace.Resolve(a.project.dir, filepath.FromSlash(name)))
}
