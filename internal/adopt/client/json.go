package client

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// jsonSyntax is JSON, with the comments and trailing commas that editors allow.
type jsonSyntax struct{}

// parseJSON parses text with a newline appended, because hujson otherwise refuses a comment on the last line.
func parseJSON(text string) (hujson.Value, error) {
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return root, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return root, nil
}

func (jsonSyntax) parse(text string) (*source.Node, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	return nodeOfJSON(root)
}

func nodeOfJSON(value hujson.Value) (*source.Node, error) {
	switch v := value.Value.(type) {
	case *hujson.Object:
		object := source.NewMap()
		for _, member := range v.Members {
			child, err := nodeOfJSON(member.Value)
			if err != nil {
				return nil, err
			} else if object.Field(nameOf(member)) != nil {
				return nil, errors.New("the key " + quote(nameOf(member)) + " is there twice; keep one")
			}
			object.Fields = append(object.Fields, source.Entry(nameOf(member), child))
		}
		return object, nil
	case *hujson.Array:
		list := source.NewList()
		for _, element := range v.Elements {
			child, err := nodeOfJSON(element)
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, child)
		}
		return list, nil
	}
	literal := value.Value.(hujson.Literal)
	kind := map[hujson.Kind]source.Kind{'n': source.Null, 't': source.Bool, 'f': source.Bool, '0': source.Number, '"': source.String}[literal.Kind()]
	return &source.Node{Kind: kind, Text: literal.String()}, nil
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

func (jsonSyntax) set(text string, path []string, value *source.Node) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	object, at := root.Value.(*hujson.Object), -1
	for _, key := range path {
		if at >= 0 {
			object = object.Members[at].Value.Value.(*hujson.Object)
		}
		at = slices.IndexFunc(object.Members, func(member hujson.ObjectMember) bool { return nameOf(member) == key })
	}
	if at < 0 {
		at = len(object.Members)
		appendMember(object, path[len(path)-1])
	}
	member := &object.Members[at]
	keepComments(member)
	if value == nil {
		removeMember(object, at)
	} else {
		old := hujson.Value{Value: member.Value.Value}.String()
		member.Value.Value = hujson.Literal(layout{key: func(name string) string { return quote(name) + ": " }}.like(old).write(value))
	}
	return strings.TrimSuffix(root.String(), "\n"), nil
}

// splitSpace splits the text between two tokens into its comments and the whitespace that follows them.
func splitSpace(extra hujson.Extra) (comments, space string) {
	comments = string(bytes.TrimRight(extra, " \t\n"))
	space = string(extra[len(comments):])
	return comments, space[max(0, strings.LastIndexByte(space, '\n')):]
}

// appendMember adds a key that is indented as the last one is. A comment at the end stays with its line.
func appendMember(object *hujson.Object, name string) {
	comments, end := splitSpace(object.AfterExtra)
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")}}
	space := end
	if last := len(object.Members) - 1; last >= 0 {
		if _, space = splitSpace(object.Members[last].Name.BeforeExtra); !strings.Contains(space, "\n") {
			space = map[bool]string{true: end, false: " "}[strings.Contains(end, "\n")]
		}
		if object.Members[last].Value.AfterExtra != nil { // A trailing comma.
			member.Value.AfterExtra = hujson.Extra{}
		}
	}
	member.Name.BeforeExtra, object.AfterExtra = hujson.Extra(comments+space), hujson.Extra(end)
	object.Members = append(object.Members, member)
}

// removeMember removes a key and its value. Comments in front of the key stay where they were.
func removeMember(object *hujson.Object, at int) {
	gone := object.Members[at]
	object.Members = slices.Delete(object.Members, at, at+1)
	next := &object.AfterExtra
	if at < len(object.Members) {
		next = &object.Members[at].Name.BeforeExtra
	} else if at > 0 { // The new last member has a trailing comma if the old one had.
		last := &object.Members[at-1].Value
		*next, last.AfterExtra = slices.Concat(last.AfterExtra, *next), gone.Value.AfterExtra
	}
	switch comments, space := splitSpace(gone.Name.BeforeExtra); {
	case comments != "" && bytes.HasPrefix(*next, []byte("\n")):
		*next = append([]byte(comments), *next...)
	case comments != "" || at == 0 && string(*next) == " ":
		*next = append([]byte(comments+space), bytes.TrimLeft(*next, " ")...)
	}
}

var jsonComment = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/`)

// keepComments moves the comments inside a value to the front of its key, so that they survive when the value is replaced or removed.
func keepComments(member *hujson.ObjectMember) {
	_, space := splitSpace(member.Name.BeforeExtra)
	keep := func(extras ...hujson.Extra) {
		for _, comment := range jsonComment.FindAll(slices.Concat(extras...), -1) {
			member.Name.BeforeExtra = slices.Concat(member.Name.BeforeExtra, comment, []byte("\n"+strings.TrimPrefix(space, "\n")))
		}
	}
	for inner := range (&hujson.Value{Value: member.Value.Value}).All() {
		keep(inner.BeforeExtra, inner.AfterExtra)
		switch v := inner.Value.(type) {
		case *hujson.Object:
			keep(v.AfterExtra)
		case *hujson.Array:
			keep(v.AfterExtra)
		}
	}
}
