package openapi

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// linkKeywords mean nothing once references are resolved, and would change the meaning of those under $defs.
var linkKeywords = []string{"$recursiveRef", "$recursiveAnchor", "$dynamicRef", "$dynamicAnchor", "$anchor", "$id", "$schema"}

// links holds what is needed to resolve anchors and subtypes, which a reference's text alone does not show.
type links struct {
	indexed    map[*source.Node]bool
	anchored   map[*source.Node]*source.Node
	inheriting map[*source.Node]bool
	named      []source.Field // the schemas under components
	widened    map[*source.Node]*source.Node
}

func newLinks() links {
	return links{
		indexed: map[*source.Node]bool{}, anchored: map[*source.Node]*source.Node{}, inheriting: map[*source.Node]bool{}, widened: map[*source.Node]*source.Node{},
	}
}

// index finds the anchors and the subtypes in a file.
func (l *links) index(root *source.Node) {
	if l.indexed[root] {
		return
	}
	named := root.Get("components").Get("schemas").Entries()
	l.named = append(l.named, named...)
	for _, candidate := range slices.Concat(named, root.Entries(), []source.Field{{Value: root}}) {
		for _, part := range candidate.Value.Get("allOf").Elements() {
			l.inheriting[part.Get("$ref")] = true
		}
	}
	anchors, byName := map[string]*source.Node{}, []*source.Node(nil)
	var walk func(n, recursive *source.Node)
	walk = func(n, recursive *source.Node) {
		if len(n.Fields)+len(n.Items) == 0 || l.indexed[n] {
			return
		}
		if l.indexed[n] = true; n.Get("$recursiveAnchor").IsTrue() {
			recursive = n
		}
		if name := n.First("$dynamicAnchor", "$anchor"); name != nil {
			anchors["#"+name.Text] = n
		}
		if ref := n.Get("$recursiveRef"); ref.Scalar() == "#" {
			l.anchored[ref] = recursive
		} else if ref := n.First("$ref", "$dynamicRef"); ref != nil {
			byName = append(byName, ref)
		}
		for _, field := range n.Fields {
			walk(field.Value, recursive)
		}
		for _, item := range n.Items {
			walk(item, recursive)
		}
	}
	walk(root, nil)
	for _, ref := range byName {
		l.anchored[ref] = anchors[ref.Text]
	}
}
