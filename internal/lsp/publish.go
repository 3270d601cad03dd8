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

// Problems are found in three stages, and those of each stage are published as soon as it ends.
const (
	rulesStage = iota
	testFilesStage
	testRunsStage
	stageCount
)

// stageOf returns the stage that checks a file's contents.
func stageOf(name string) int {
	if strings.Contains("/"+name, "/tests/") || strings.HasPrefix(name, "questions/") {
		return testFilesStage
	}
	return rulesStage
}

// publisher remembers which problems the editor shows, and which analysis they came from.
type publisher struct {
	publishing sync.Mutex
	shown      [stageCount]map[string][]diagnostic // by file
	from       [stageCount]*analysis
}

// publish replaces the problems of one stage. It notifies the editor of each file whose problems or text changed.
func (p *project) publish(ctx context.Context, a *analysis, stage int, problems source.Diagnostics) {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	earlier, before, now := p.from[stage], p.shown[stage], map[string][]diagnostic{}
	if earlier != nil && earlier.changes > a.changes {
		return
	}
	for _, problem := range problems {
		now[problem.File] = append(now[problem.File], diagnosticOf(problem))
	}
	p.from[stage], p.shown[stage] = a, now

	var changed []string
	for name, doc := range a.open {
		if stageOf(name) == stage && (earlier == nil || earlier.open[name] != doc) {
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
		_ = p.server.conn.Notify(ctx, "textDocument/publishDiagnostics", message) // If the editor is gone, the read loop ends the server.
	}
}

// uriOf returns a file's URI. For an open file, it keeps the editor's own spelling.
func (a *analysis) uriOf(name string) string {
	if doc := a.open[name]; doc != nil {
		return doc.uri
	}
	return uriOf(workspace.Resolve(a.project.dir, filepath.FromSlash(name)))
}
