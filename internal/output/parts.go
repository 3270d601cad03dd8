package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// section is one of a document's JSON texts.
type section struct {
	json    string
	isParts bool
}

// protocol locates the values in a list of MCP content parts that belong to the protocol, and not to the tool's text.
// They are never masked, scanned or truncated.
type protocol struct {
	fixed map[int]bool // the offsets of the parts' types and media
	media []span       // base64 data, in order
}

func (s section) protocol() protocol {
	if !s.isParts {
		return protocol{}
	}
	p, r := protocol{fixed: map[int]bool{}}, jsonvalue.NewReader(s.json)
	for range r.Items() {
		part := readPart(&r)
		switch kind := textOf(part.kind); kind {
		case "image", "audio":
			if strings.HasPrefix(textOf(part.mimeType), kind+"/") {
				p.addMedia(part.data)
			}
		case "resource":
			p.addMedia(part.blob)
		case "text", "resource_link":
		default: // An unknown type's name could be any text, so it is masked like the rest.
			continue
		}
		p.fixed[part.kind.Start] = true
	}
	return p
}

// part holds the members of an MCP part that the protocol defines; a missing one is empty.
type part struct{ kind, mimeType, data, blob jsonvalue.Token }

func readPart(r *jsonvalue.Reader) (p part) {
	for name := range r.Members() {
		switch name {
		case "type":
			p.kind = r.Next()
		case "mimeType":
			p.mimeType = r.Next()
		case "data":
			p.data = r.Next()
		case "resource":
			for name := range r.Members() {
				if name == "blob" {
					p.blob = r.Next()
				}
			}
		}
	}
	return p
}

func (p *protocol) addMedia(data jsonvalue.Token) {
	base64 := strings.TrimRight(textOf(data), "=")
	for _, c := range []byte(base64) {
		if !isAlnum(c) && c != '+' && c != '/' {
			return
		}
	}
	if base64 != "" {
		p.fixed[data.Start] = true
		p.media = append(p.media, span{start: data.Start, end: data.End(), with: `""`})
	}
}

// textOf returns a string's content, and "" for any other value or for none.
func textOf(token jsonvalue.Token) string {
	if !strings.HasPrefix(token.JSON, `"`) {
		return ""
	}
	text, _ := token.Text()
	return text
}
