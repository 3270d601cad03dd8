package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// editor is a client, with a server of its own on a workspace on disk.
type editor struct {
	testing.TB
	dir   string
	conn  *jsonrpc2.Conn
	texts map[string]*source.File // of the open files

	mu        sync.Mutex
	version   int
	published map[string]published // by file
	news      chan struct{}
}

type published struct {
	URI         string
	Version     int
	Diagnostics []diagnostic
}

func newEditor(tb testing.TB, files fs.FS) *editor {
	e := &editor{TB: tb, dir: filepath.Join(tb.TempDir(), "my shop #1"), texts: map[string]*source.File{}, published: map[string]published{}, news: make(chan struct{}, 1)}
	if err := os.CopyFS(e.dir, files); err != nil {
		tb.Fatal(err)
	}
	ours, theirs := net.Pipe()
	go Serve(tb.Context(), theirs, theirs, Options{Dir: e.dir})
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(ours, jsonrpc2.VSCodeObjectCodec{}), e)
	tb.Cleanup(func() { _ = e.conn.Close() })
	e.call("initialize", object{}, nil)
	e.notify("initialized", object{})
	return e
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var message published
	if err := json.Unmarshal(*request.Params, &message); err != nil || request.Method != "textDocument/publishDiagnostics" {
		e.Errorf("the server sent %s %s", request.Method, *request.Params)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.published[e.nameOf(message.URI)] = message
	select {
	case e.news <- struct{}{}:
	default:
	}
}

func (e *editor) nameOf(uri string) string {
	return filepath.ToSlash(strings.TrimPrefix(pathOf(uri), e.dir+string(filepath.Separator)))
}

func (e *editor) id(name string) object {
	return object{"uri": uriOf(filepath.Join(e.dir, name)), "version": e.version}
}

func (e *editor) call(method string, params, result any) {
	e.Helper()
	if err := e.conn.Call(e.Context(), method, params, result); err != nil {
		e.Fatalf("%s: %v", method, err)
	}
}

func (e *editor) notify(method string, params any) {
	e.Helper()
	if err := e.conn.Notify(e.Context(), method, params); err != nil {
		e.Fatalf("%s: %v", method, err)
	}
}

// text returns a file as the editor has it, or else as it is on disk.
func (e *editor) text(name string) *source.File {
	if file := e.texts[name]; file != nil {
		return file
	}
	text, _ := os.ReadFile(filepath.Join(e.dir, name))
	return &source.File{Text: string(text)}
}

// set gives a file unsaved text, and returns a request about the place of the ‸ in it.
func (e *editor) set(name, text string) object {
	cursor := max(0, strings.Index(text, "‸"))
	file := &source.File{Text: strings.Replace(text, "‸", "", 1)}
	e.version++
	id := e.id(name)
	if id["text"] = file.Text; e.texts[name] == nil {
		e.notify("textDocument/didOpen", object{"textDocument": id})
	} else {
		e.notify("textDocument/didChange", object{"textDocument": e.id(name), "contentChanges": []object{{"text": file.Text}}})
	}
	e.texts[name] = file
	at := spanOf(file, cursor, cursor)
	return object{"textDocument": e.id(name), "position": at.Start, "range": at, "context": object{"includeDeclaration": true}}
}

// edit is set with a part of the saved file replaced.
func (e *editor) edit(name, old, now string) object {
	e.Helper()
	saved, _ := os.ReadFile(filepath.Join(e.dir, name))
	if !strings.Contains(string(saved), old) {
		e.Fatalf("%s has no %q", name, old)
	}
	return e.set(name, strings.Replace(string(saved), old, now, 1))
}

func (e *editor) close(name string) {
	e.notify("textDocument/didClose", object{"textDocument": e.id(name)})
	delete(e.texts, name)
}

func (e *editor) marked(name string, at span) string {
	file := e.text(name)
	return file.Text[offsetOf(file, at.Start):offsetOf(file, at.End)]
}

// await waits until what was last published for a file is as wanted.
func (e *editor) await(name string, wanted func(published) bool) {
	e.Helper()
	for giveUp := time.After(20 * time.Second); ; {
		e.mu.Lock()
		last := e.published[name]
		e.mu.Unlock()
		if wanted(last) {
			return
		}
		select {
		case <-e.news:
		case <-giveUp:
			e.Fatalf("%s has %+v", name, last)
		}
	}
}

// wantErrors waits for a file's errors, each as its rule and the text that it marks.
func (e *editor) wantErrors(name string, want ...string) {
	e.Helper()
	e.await(name, func(p published) bool {
		var got []string
		for _, d := range p.Diagnostics {
			if d.Severity == severityError {
				got = append(got, d.Code+" "+strings.TrimSpace(e.marked(name, d.Range)))
			}
		}
		return p.URI != "" && fmt.Sprint(got) == fmt.Sprint(want)
	})
}
