package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// keyTable has a judge for each dotted path. A path with no longer paths under it covers its key's whole value. A
// path that has longer ones under it covers only the key's short form, such as a string in place of a map.
type keyTable struct {
	judges  map[string]judge
	parents map[string]bool // the paths that have longer ones under them
}

func newKeyTable(judges map[string]judge) keyTable {
	table := keyTable{judges, map[string]bool{}}
	for key := range judges {
		for at := range key {
			if key[at] == '.' {
				table.parents[key[:at]] = true
			}
		}
	}
	return table
}

// value is what a document says at one key.
type value struct {
	node  *source.Node
	judge judge
}

// values returns every value of a document, by a path that also names each list's item:
// upstreams.files.mcp.command. No part of the document is left out, but for x- keys.
func (table keyTable) values(document *source.Node) map[string]value {
	f := flattener{table, map[string]value{}}
	f.fields(document, "", "")
	return f.found
}

type flattener struct {
	keyTable
	found map[string]value
}

func (f flattener) fields(n *source.Node, key, path string) {
	for _, field := range n.Entries() {
		if f.parents[key+"*"] {
			f.visit(field.Value, key+"*", path+field.Name)
		} else if !strings.HasPrefix(field.Name, "x-") {
			f.visit(field.Value, key+field.Name, path+field.Name)
		}
	}
}

func (f flattener) visit(n *source.Node, key, path string) {
	j, listed := f.judges[key]
	if !listed {
		j = always(unlisted)
	}
	switch {
	case !f.parents[key]:
		f.keep(n, j, path)
	case f.parents[key+".*"]:
		f.fields(n, key+".", path+".")
	case n.Is(source.List):
		for i, item := range n.Items {
			f.item(item, key, path, j, "."+strconv.Itoa(i+1))
		}
	case !n.Absent():
		f.item(n, key, path, j, "")
	}
}

// item visits a list's item, or a value that stands for a list of one.
func (f flattener) item(n *source.Node, key, path string, j judge, position string) {
	if name := n.First("name", "id", "tool", "fact", "field", "check", "pattern"); name != nil {
		position = "." + name.Text
	} else if position != "" && !n.Is(source.Map) {
		position = "." + n.Text
	}
	if n.Is(source.Map) {
		f.fields(n, key+".", path+position+".")
	} else {
		f.keep(n, j, path+position)
	}
}

// keep stores a value. If one rule covers a whole map, it stores each field separately, so that each
// change is about one value.
func (f flattener) keep(n *source.Node, j judge, path string) {
	if n.Is(source.Map) && len(n.Fields) > 0 && j.choose != nil {
		for _, field := range n.Fields {
			f.keep(field.Value, j, path+"."+field.Name)
		}
		return
	}
	for f.found[path].node != nil { // Two items of one list may have one name.
		path += "'"
	}
	f.found[path] = value{n, j}
}

// textOf returns a value as text: a string as it is, and anything else as JSON.
func textOf(n *source.Node, byDefault string) string {
	switch {
	case n.Absent():
		return byDefault
	case n.Is(source.String):
		return cmp.Or(strings.TrimSpace(n.Text), `""`)
	}
	return canonical(n)
}

func canonical(n *source.Node) string { return string(jsonvalue.Canonical(n.Value())) }

// asSet returns the items in order, each once.
func asSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func unionOfKeys[V any](a, b map[string]V) []string {
	return asSet(slices.Concat(jsonvalue.Keys(a), jsonvalue.Keys(b)))
}

// listed names the first few items.
func listed(items []string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = clip(item)
	}
	return wording.Some(names)
}

// clip puts text on one short line.
func clip(text string) string { return wording.Clip(strings.Join(strings.Fields(text), " "), 80) }
