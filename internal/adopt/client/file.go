// Package client reads and edits the file in which an MCP client lists its servers.
package client

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// sections lists the key paths under which different clients list their servers.
var sections = [][]string{{"mcpServers"}, {"servers"}, {"mcp", "servers"}, {"mcp_servers"}}

// syntax reads and edits one file format: JSON with comments, or TOML.
type syntax interface {
	parse(text string) (*source.Node, error)
	// set gives the key at path a value, or removes the key if value is nil. The map that contains the key must exist.
	set(text string, path []string, value *source.Node) (string, error)
}

// File is a client's settings, with the edits that wait to be saved.
type File struct {
	Path string // absolute

	syntax   syntax
	read     []byte
	text     string
	document *source.Node
	section  []string
}

// Read reads a client's settings file. A file that lists no server is an error.
func Read(path string) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > source.MaxFile {
		return nil, fmt.Errorf("%s is not a regular file of at most 8 MiB", path)
	}
	f := &File{syntax: jsonSyntax{}}
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		f.syntax = tomlSyntax{}
	}
	var err error
	if f.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if f.read, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	decoded, problems := source.Read(path, bytes.NewReader(f.read))
	if decoded == nil {
		return nil, problems
	}
	f.text = decoded.Text
	if f.document, err = f.syntax.parse(f.text); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	at := slices.IndexFunc(sections, func(section []string) bool {
		return slices.ContainsFunc(valueAt(f.document, section).Entries(), func(server source.Field) bool {
			return server.Value.First(append([]string{"command"}, URLKeys...)...) != nil
		})
	})
	if at < 0 {
		return nil, fmt.Errorf("%s lists no MCP servers under mcpServers, servers or mcp_servers", path)
	}
	f.section = sections[at]
	return f, nil
}

// IsCodex reports whether the file is Codex's, which is the one in TOML.
func (f *File) IsCodex() bool { return f.syntax == tomlSyntax{} }

// Project returns the project folder that the file belongs to. The client starts its servers there.
func (f *File) Project() string {
	dir := filepath.Dir(f.Path)
	if slices.Contains([]string{".vscode", ".cursor", ".codex", ".gemini"}, filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}

// Servers returns the entries in order.
func (f *File) Servers() []Server {
	var servers []Server
	for _, field := range valueAt(f.document, f.section).Entries() {
		servers = append(servers, Server{Name: field.Name, Node: field.Value})
	}
	return servers
}

// Replace makes a server's entry hold this value. It touches only the keys that differ.
func (f *File) Replace(server string, want *source.Node) error {
	path := append(slices.Clone(f.section), server)
	whole := withValueAt(f.document, path, want)
	text, err := f.patch(f.text, path, valueAt(f.document, path), want)
	if err != nil {
		return fmt.Errorf("edit %s in %s: %w", server, f.Path, err)
	}
	document, err := f.syntax.parse(text)
	if err != nil || !document.Equal(whole) {
		return fmt.Errorf("the entry %s in %s is written in a way that dogwood cannot edit", server, f.Path)
	}
	f.text, f.document = text, document
	return nil
}

// patch edits text so that the value at path changes from was to want.
// It adds keys before it removes any, so that a new key always has an existing one to be placed next to.
func (f *File) patch(text string, path []string, was, want *source.Node) (_ string, err error) {
	switch {
	case was != nil && want != nil && was.Equal(want):
		return text, nil
	case !was.Is(source.Map) || !want.Is(source.Map):
		return f.syntax.set(text, path, want)
	}
	gone := slices.DeleteFunc(slices.Clone(was.Fields), func(field source.Field) bool { return want.Field(field.Name) != nil })
	for _, field := range slices.Concat(want.Fields, gone) {
		if text, err = f.patch(text, append(slices.Clone(path), field.Name), was.Get(field.Name), want.Get(field.Name)); err != nil {
			return "", err
		}
	}
	return text, nil
}

const byteOrderMark = "\uFEFF"

// Save writes the edits, unless the client has written the file since it was read.
func (f *File) Save() error {
	now, err := os.ReadFile(f.Path)
	if err == nil && !bytes.Equal(now, f.read) {
		err = errors.New(f.Path + " changed while dogwood was at work; run the command again")
	}
	if err != nil {
		return err
	}
	text := f.text
	if bytes.Contains(f.read, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(f.read, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	return source.ReplaceFile(f.Path, []byte(text))
}

func valueAt(n *source.Node, path []string) *source.Node {
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}

func withValueAt(n *source.Node, path []string, value *source.Node) *source.Node {
	if len(path) == 0 {
		return value
	}
	return n.With(path[0], withValueAt(n.Get(path[0]), path[1:], value))
}
