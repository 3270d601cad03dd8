package adopt

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// originalsVersion is the version of the format of originals.
const originalsVersion = 1

// originals holds what is needed to restore the entries of one client file.
// It is kept in the user's configuration folder, so that it outlives the workspace. It holds no secret.
type originals struct {
	Version int                 `json:"version"`
	File    string              `json:"file"`
	Servers map[string]original `json:"servers"`

	path string
}

// original is what adopting changed in one entry.
type original struct {
	Replaced  jsonvalue.Raw `json:"replaced"`  // the old values of keys, with variables in place of secrets
	Added     []string      `json:"added"`     // the keys that adopting added
	Variables []string      `json:"variables"` // the variables in the entry's env that hold the secrets
}

func (c *candidate) original(entry *source.Node) original {
	o, replaced := original{Variables: c.Variables}, source.NewMap()
	for _, field := range c.blanked.Fields {
		if now := entry.Get(field.Name); field.Name != "env" && (now == nil || !now.Equal(c.server.Get(field.Name))) {
			replaced = replaced.With(field.Name, field.Value)
		}
	}
	for _, field := range entry.Fields {
		if c.server.Field(field.Name) == nil {
			o.Added = append(o.Added, field.Name)
		}
	}
	o.Replaced = replaced.JSON()
	return o
}

func readOriginals(file *client.File) (*originals, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("find where to keep the entries for --undo: %w", err)
	}
	name, err := filepath.EvalSymlinks(file.Path)
	if err != nil {
		return nil, err
	}
	o := &originals{Version: originalsVersion, File: name, Servers: map[string]original{}}
	o.path = filepath.Join(dir, "dogwood", "adopted", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(name))))
	data, err := os.ReadFile(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	} else if err == nil {
		err = json.Unmarshal(data, o)
	}
	if err == nil && o.Version > originalsVersion {
		err = fmt.Errorf("it is in format version %d, and this dogwood reads up to %d; upgrade dogwood", o.Version, originalsVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", o.path, err)
	}
	return o, nil
}

func (o *originals) save() error {
	data, err := json.Marshal(o, json.Deterministic(true))
	if err != nil {
		return err
	}
	return source.ReplaceFile(o.path, data)
}

// restore returns an entry as it was before adoption. The user's later changes, such as a rotated API key, are kept.
func (o original) restore(entry *source.Node) (*source.Node, error) {
	replaced, err := source.ReadForeign("the original entry.json", bytes.NewReader(o.Replaced))
	if err != nil {
		return nil, err
	}
	values := map[string]*source.Node{}
	for _, name := range o.Variables {
		if values[variable(name)] = entry.Get("env").Get(name); values[variable(name)] == nil {
			return nil, errors.New("its env no longer has " + name)
		}
	}
	env := entry.Get("env").Without(o.Variables...)
	entry = entry.Without(o.Added...)
	if len(env.Fields) > 0 || len(o.Variables) > 0 && !slices.Contains(o.Added, "env") {
		entry = entry.With("env", env)
	}
	for _, field := range replaced[0].Entries() {
		entry = entry.With(field.Name, filledIn(field.Value, values))
	}
	return entry, nil
}

func filledIn(n *source.Node, values map[string]*source.Node) *source.Node {
	if value := values[n.Text]; value != nil {
		return value
	}
	filled := &source.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		filled.Items = append(filled.Items, filledIn(item, values))
	}
	for _, field := range n.Fields {
		filled.Fields = append(filled.Fields, source.Entry(field.Name, filledIn(field.Value, values)))
	}
	return filled
}

// PrepareUndo plans to point a file's entries at their servers again. The workspace stays as it is.
func PrepareUndo(file *client.File) (*Plan, error) {
	originals, err := readOriginals(file)
	if err != nil {
		return nil, err
	}
	p := &Plan{Result: Result{File: file.Path}}
	for _, server := range file.Servers() {
		outcome := &Outcome{Server: server.Name}
		p.Servers = append(p.Servers, outcome)
		switch was, kept := originals.Servers[server.Name]; {
		case !server.IsGateway():
			outcome.end(StatusUnchanged, "it is not behind Dogwood")
		case !kept:
			outcome.end(StatusFailed, "it was not adopted in this file on this machine; its command or url is in the workspace's dogwood.yaml")
		default:
			entry, err := was.restore(server.Node)
			if err != nil {
				outcome.end(StatusFailed, err.Error())
				continue
			}
			if err := file.Replace(server.Name, entry); err != nil {
				return nil, err
			}
			outcome.Status, outcome.Was = StatusRestored, server.Command()
			outcome.Is, p.Apply = commandOrURL(newCandidate(client.Server{Name: server.Name, Node: entry}).blanked), file.Save
		}
	}
	return p, nil
}
