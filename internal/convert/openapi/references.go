package openapi

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// reference is a $ref, with the file that it is relative to. The zero value is none.
type reference struct {
	text     string
	from     *source.File
	anchor   *source.Node // its target, if it names an anchor
	inherits bool         // it is in a subtype's allOf, and points to the parent type
}

// name is what its target is called: the end of its pointer, or else its file's name.
func (r reference) name() string {
	file, pointer, _ := strings.Cut(r.text, "#")
	if pointer != "" {
		return path.Base(pointer)
	}
	file, _ = url.PathUnescape(file) // The file was found, so its name is well formed.
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// target returns what a $ref points to.
func (api *document) target(ref reference) (*source.Node, error) {
	if known := cmp.Or(ref.anchor, api.targets[ref]); known != nil {
		return known, nil
	}
	file, pointer, _ := strings.Cut(ref.text, "#")
	n := cmp.Or(api.files.rootOf(ref.from), api.root)
	if file != "" {
		var err error
		if n, err = api.files.open(file, ref.from); err != nil {
			return nil, fmt.Errorf("it refers to %.100q, but %w", ref.text, err)
		}
		api.index(n)
	}
	if n = schema.AtPointer(n, pointer); n == nil {
		return nil, fmt.Errorf("it refers to %.100q, which the document does not have", ref.text)
	}
	if !ref.inherits {
		n = api.withSubtypes(n)
	}
	api.targets[ref] = n
	return n, nil
}

// resolve follows a chain of references to its end.
func (api *document) resolve(n *source.Node) (*source.Node, error) {
	const longestChain = 32
	for range longestChain {
		if api.refOf(n).text == "" {
			return n, nil
		}
		var err error
		if n, err = api.target(api.refOf(n)); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%.100q refers to itself", api.refOf(n).text)
}

// references counts how often each target is referred to from a schema, directly or indirectly. Different spellings
// of one target count together. It stops once it has found most different targets.
func (api *document) references(root *source.Node, most int) map[*source.Node]int {
	uses, queue := map[*source.Node]int{}, []*source.Node{root}
	var count func(*source.Node) *source.Node
	count = func(n *source.Node) *source.Node {
		if ref := api.refOf(n); ref.text != "" {
			target, _ := api.target(ref) // A broken one is reported when it is converted.
			if uses[target]++; uses[target] == 1 {
				queue = append(queue, target)
			}
		}
		return schema.MapSubschemas(n, count)
	}
	for ; len(queue) > 0 && len(uses) < most; queue = queue[1:] {
		count(queue[0])
	}
	return uses
}

func (api *document) refOf(n *source.Node) reference {
	if ref := n.First("$ref", "$recursiveRef", "$dynamicRef"); ref.Is(source.String) {
		return reference{text: ref.Text, from: ref.Pos.File, anchor: api.anchored[ref], inherits: api.inheriting[ref]}
	}
	return reference{}
}
