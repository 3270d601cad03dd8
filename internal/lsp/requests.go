package lsp

import (
	"context"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/dogwood-cli/dogwood/internal/cedarfmt"
	"github.com/dogwood-cli/dogwood/internal/lsp/names"
	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// requests has the handlers of the requests that are about one document.
var requests = map[string]func(context.Context, document, *params) (any, *jsonrpc2.Error){
	"textDocument/completion": complete,
	"textDocument/hover":      aboutName(hover),
	"textDocument/definition": aboutName(func(a *analysis, m *names.Mention, _ *params) any { return a.locations(a.names.Definitions(m), true) }),
	"textDocument/references": aboutName(func(a *analysis, m *names.Mention, p *params) any {
		return a.locations(a.names.References(m), p.Context.IncludeDeclaration)
	}),
	"textDocument/formatting": format,
	"textDocument/codeLens":   lenses,
	"textDocument/codeAction": quickFixes,
}

// errEdited tells the editor to ask again about its newer text.
var errEdited = &jsonrpc2.Error{Code: codeContentModified, Message: "the workspace has changed"}

func plainText(text string) object { return object{"kind": "plaintext", "value": text} }

func complete(_ context.Context, doc document, p *params) (any, *jsonrpc2.Error) {
	completion := doc.project.current(doc.File).names.Complete(doc.File, offsetOf(doc.File, p.Position))
	items, replaced := []object{}, spanOf(doc.File, completion.Start, completion.End)
	for _, entry := range completion.Entries {
		if entry.Name == "" { // Roles come from where they are used, which may be the empty string under the cursor.
			continue
		}
		items = append(items, object{
			"label": entry.Name, "kind": kindField, "detail": entry.Type, "documentation": entry.Description,
			"textEdit": textEdit{replaced, entry.Name},
		})
	}
	return items, nil
}

func aboutName(answer func(*analysis, *names.Mention, *params) any) func(context.Context, document, *params) (any, *jsonrpc2.Error) {
	return func(_ context.Context, doc document, p *params) (any, *jsonrpc2.Error) {
		a := doc.project.current(nil)
		if m := a.names.At(doc.File, offsetOf(doc.File, p.Position)); m != nil {
			return answer(a, m, p), nil
		}
		return nil, nil
	}
}

func hover(a *analysis, m *names.Mention, _ *params) any {
	entry, known := a.names.Describe(m)
	if !known {
		return nil
	}
	text := strings.TrimSpace(entry.Name + ": " + entry.Type + "\n\n" + entry.Description)
	return object{"contents": plainText(text), "range": spanOf(m.File, m.Start, m.End)}
}

func (a *analysis) locations(mentions []names.Mention, definitions bool) []location {
	found := []location{}
	for _, m := range mentions {
		if (definitions || !m.Defines) && !strings.HasPrefix(m.File.Name, packs.Prefix) { // A built-in pack has no file to show.
			found = append(found, location{a.uriOf(m.File.Name), spanOf(m.File, m.Start, m.End)})
		}
	}
	return found
}

// format returns no edits for a file that does not parse, since its diagnostics already say what is wrong.
func format(_ context.Context, doc document, _ *params) (any, *jsonrpc2.Error) {
	edits := []textEdit{}
	if names.IsCedar(doc.Name) {
		if text, problems := cedarfmt.Format(doc.File); len(problems) == 0 && text != doc.Text {
			edits = append(edits, textEdit{spanOf(doc.File, 0, len(doc.Text)), text})
		}
	}
	return edits, nil
}

// lenses say above each policy how many tests and recorded calls it decides.
func lenses(_ context.Context, doc document, _ *params) (any, *jsonrpc2.Error) {
	found := []object{}
	if !names.IsCedar(doc.Name) {
		return found, nil
	}
	a := doc.project.current(nil)
	run := a.run()
	if a.isStale() { // The run may have been cut short.
		return nil, errEdited
	}
	for _, p := range a.ws.Policies.Policies {
		var counts []string
		if run.tests != nil {
			counts = append(counts, wording.Count(run.tests[p.ID], "test"))
		}
		if run.calls != nil {
			counts = append(counts, wording.Count(run.calls[p.ID], "recorded call"))
		}
		if at := p.Pos; at.File.Name == doc.Name && counts != nil {
			title := "decides " + strings.Join(counts, " and ")
			found = append(found, object{"range": spanOf(at.File, at.Offset(), at.Offset()), "command": object{"title": title, "command": ""}})
		}
	}
	return found, nil
}
