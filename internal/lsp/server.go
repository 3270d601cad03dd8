// Package lsp is a language server for a workspace's files. What it reports
// comes from the loader, lint and the tests, run on the editor's unsaved text.
package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options are what the command line says.
type Options struct {
	Dir     string // a workspace to report on before any of its files is opened
	Configs []string
}

// server is the state of one editor connection. Only the goroutine that reads messages may use its fields.
type server struct {
	Options
	conn      *jsonrpc2.Conn
	projects  map[string]*project // by folder
	documents map[string]document // by URI
	client    params              // the parameters of the editor's initialize request

	answering sync.WaitGroup
	shutDown  bool
	cutShort  atomic.Bool // exit came without shutdown; atomic because Serve reads it
}

type streams struct {
	io.Reader
	io.Writer
}

// Close leaves the streams to their owner.
func (streams) Close() error { return nil }

// Serve answers an editor until it disconnects. It returns false if the editor sent exit without shutdown first,
// which the protocol says must end the server with a failure.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{Options: options, projects: map[string]*project{}, documents: map[string]document{}}
	select {
	case <-jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(streams{in, out}, jsonrpc2.VSCodeObjectCodec{}), s).DisconnectNotify():
	case <-ctx.Done():
	}
	return !s.cutShort.Load()
}

// Handle implements jsonrpc2.Handler. It applies edits in order, and answers requests in other goroutines so that
// they never delay an edit.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	if s.conn == nil {
		s.conn = conn
	}
	reply := func(result any, failure *jsonrpc2.Error) {
		// Errors are ignored: if the editor is gone, the read loop ends the server.
		if failure != nil && !request.Notif {
			_ = conn.ReplyWithError(ctx, request.ID, failure)
		} else if !request.Notif {
			_ = conn.Reply(ctx, request.ID, result)
		}
	}
	var p params
	if request.Params != nil {
		if err := json.Unmarshal(*request.Params, &p); err != nil {
			reply(nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()})
			return
		}
	}
	doc, open := s.documents[p.TextDocument.URI]
	switch answer := requests[request.Method]; {
	case request.Notif:
		s.logPanics(ctx, func() { s.handleNotification(ctx, request.Method, &p) })
	case request.Method == "initialize":
		s.client = p
		reply(object{"capabilities": capabilities, "serverInfo": object{"name": "dogwood"}}, nil)
	case request.Method == "shutdown":
		s.answering.Wait()
		s.shutDown = true
		reply(nil, nil)
	case answer == nil:
		reply(nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "there is no method " + request.Method})
	case !open:
		reply(nil, nil)
	default:
		s.answering.Go(func() {
			var result any
			failure := &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: "the server failed; see its log"}
			s.logPanics(ctx, func() { result, failure = answer(ctx, doc, &p) })
			reply(result, failure)
		})
	}
}

func (s *server) handleNotification(ctx context.Context, method string, p *params) {
	doc, open := s.documents[p.TextDocument.URI]
	switch path := pathOf(p.TextDocument.URI); {
	case method == "initialized":
		if s.client.Capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration {
			s.ask(ctx, "client/registerCapability", watching)
		}
		if s.Dir != "" {
			s.project(ctx, s.Dir).change("", nil)
		}
	case method == "textDocument/didOpen" && path != "":
		project, name := s.locate(ctx, path)
		doc = document{File: &source.File{Name: name}, uri: p.TextDocument.URI, project: project}
		s.keep(doc.edited(nil, p.TextDocument.Text), p.TextDocument.Version)
	case method == "textDocument/didChange" && open:
		for _, change := range p.ContentChanges {
			doc = doc.edited(change.Range, change.Text)
		}
		s.keep(doc, p.TextDocument.Version)
	case method == "textDocument/didClose" && open:
		delete(s.documents, doc.uri)
		doc.project.change(doc.Name, nil)
	case method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles":
		for _, project := range s.projects {
			project.change("", nil)
		}
	case method == "exit":
		s.cutShort.Store(!s.shutDown)
		_ = s.conn.Close() // It fails only if it is closed already.
	}
}

func (s *server) keep(doc document, version int) {
	doc.version = version
	s.documents[doc.uri] = doc
	doc.project.change(doc.Name, &doc)
}

// locate returns a file's project and its name in that workspace. A file of a pack belongs to a workspace that
// extends the pack, if one is open.
func (s *server) locate(ctx context.Context, path string) (*project, string) {
	nameIn := func(dir string) string {
		name, _ := filepath.Rel(dir, path) // This fails for a file on another drive, which is in no pack.
		return filepath.ToSlash(name)
	}
	for _, dir := range slices.Sorted(maps.Keys(s.projects)) {
		if s.projects[dir].extends(nameIn(dir)) {
			return s.projects[dir], nameIn(dir)
		}
	}
	dir := workspace.Find(filepath.Dir(path))
	return s.project(ctx, dir), nameIn(dir)
}

func (s *server) project(ctx context.Context, dir string) *project {
	if s.projects[dir] == nil {
		s.projects[dir] = newProject(ctx, s, dir)
	}
	return s.projects[dir]
}

// ask sends a request to the editor, and does not wait for the answer.
func (s *server) ask(ctx context.Context, method string, params any) {
	_, _ = s.conn.DispatchCall(ctx, method, params)
}

// logPanics runs work, and sends a panic to the editor's log. A bug that is set off by odd, half-typed text should
// not end the editor's session.
func (s *server) logPanics(ctx context.Context, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = s.conn.Notify(ctx, "window/logMessage", object{"type": severityError, "message": fmt.Sprintf("%v\n%s", cause, debug.Stack())})
		}
	}()
	work()
}
