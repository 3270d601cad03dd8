package lsp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const (
	maxTrials = 3    // how many candidate edits are tried, since each trial loads the workspace again
	maxReach  = 1000 // how many bytes after a problem's position are searched for the text to replace
)

var pieces = lazy.Regexp(`[\pL\pN_]+|\S`)

func quickFixes(ctx context.Context, doc document, p *params) (any, *jsonrpc2.Error) {
	a, actions := doc.project.current(nil), []object{}
	if now := a.open[doc.Name]; now == nil || now.File != doc.File {
		return nil, errEdited
	}
	for _, problem := range a.problemsIn(doc.Name) {
		if problem.Replacement() == "" || problem.Line-1 < p.Range.Start.Line || problem.Line-1 > p.Range.End.Line {
			continue
		}
		find, _ := a.fixes.LoadOrStore(problem, sync.OnceValue(func() *textEdit { return a.fix(ctx, doc.File, problem) }))
		if edit := find.(func() *textEdit)(); edit != nil {
			actions = append(actions, object{
				"title": "Write " + edit.NewText, "kind": "quickfix", "isPreferred": true, "diagnostics": []diagnostic{diagnosticOf(problem)},
				"edit": object{"changes": object{doc.uri: []textEdit{*edit}}},
			})
		}
	}
	return actions, nil
}

func (a *analysis) problemsIn(name string) source.Diagnostics {
	problems := slices.Clone(a.problems)
	if stageOf(name) == testFilesStage {
		problems = append(problems, a.tests().problems...)
	}
	return slices.DeleteFunc(problems, func(d source.Diagnostic) bool { return d.File != name })
}

// fix returns the edit that applies a problem's suggested replacement, or nil. A diagnostic says what to write but
// not which text it replaces, so fix tries the most similar spans in turn. It takes the first one that removes the
// problem and causes no new error on those lines.
func (a *analysis) fix(ctx context.Context, file *source.File, problem source.Diagnostic) *textEdit {
	before, replacement := a.problemsIn(file.Name), problem.Replacement()
	for _, at := range likelyTargets(file, problem) {
		if a.isStale() {
			break
		}
		trial := &analysis{project: a.project, files: a.files.with(file.Name, file.Text[:at.start]+replacement+file.Text[at.end:])}
		trial.load(ctx, a)
		if !slices.ContainsFunc(trial.problemsIn(file.Name), func(d source.Diagnostic) bool {
			alike := func(other source.Diagnostic) bool { return other.Rule == d.Rule && other.Message == d.Message }
			remains := alike(problem) && d.Line == problem.Line && d.Column == problem.Column
			near := d.Line >= problem.Line && d.Line <= file.At(at.end).Line
			return remains || near && d.Severity == source.Error && !slices.ContainsFunc(before, alike)
		}) {
			return &textEdit{spanOf(file, at.start, at.end), replacement}
		}
	}
	return nil
}

type candidate struct{ start, end, distance int }

// likelyTargets returns the spans of text that are most like a problem's replacement. A span must cover the text that
// the problem marks. A problem inside an expression marks only the expression's start, so for such a problem a span
// further on counts too.
func likelyTargets(file *source.File, problem source.Diagnostic) (found []candidate) {
	place := source.Position{File: file, Line: problem.Line, Column: problem.Column}
	mark, replacement := place.Offset(), problem.Replacement()
	place.Column += problem.Width
	from := max(mark-len(replacement)-20, strings.LastIndexByte(file.Text[:mark], '\n')+1)
	edges := pieces.FindAllStringIndex(file.Text[from:min(len(file.Text), mark+maxReach)], -1)
	for i, first := range edges {
		for _, last := range edges[i:] {
			start, end := from+first[0], from+last[1]
			text := file.Text[start:end]
			if len(text) > 2*len(replacement)+problem.Width+20 || strings.Contains(text, "\n") {
				break
			}
			apart := distance(strings.ToLower(text), strings.ToLower(replacement))
			covers := start <= mark && end > mark && end >= place.Offset()
			if text != replacement && (covers || problem.Width == 0 && start > mark && 2*apart <= len(replacement)) {
				found = append(found, candidate{start, end, apart})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	return found[:min(len(found), maxTrials)]
}

// distance counts the bytes that must be deleted and inserted to turn a into b. Levenshtein distance would not do: it
// allows substitutions, so a span that wrongly includes neighbouring text could score as well as the right one.
func distance(a, b string) int {
	shared := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			if a[i] == b[j] {
				diagonal++
			}
			diagonal, shared[j+1] = shared[j+1], max(diagonal, shared[j], shared[j+1])
		}
	}
	return len(a) + len(b) - 2*shared[len(b)]
}
