package output

import "strings"

// envelope locates the parts of an MCP result that belong to the protocol and
// not to the tool. The zero value says that the result is not one.
type envelope struct {
	content    int          // the offset of the list of parts
	structured int          // the offset of structuredContent, or 0
	fixed      map[int]bool // the offsets of part types and media, which never change
	media      []span       // base64 data, in order
}

func readEnvelope(text string) envelope {
	var e envelope
	if start := skipSpace(text, 0); text[start] == '{' {
		for key, at := range children(text, start) {
			switch {
			case key == "content" && text[at] == '[':
				e.content = at
			case key == "structuredContent":
				e.structured = at
			}
		}
	}
	if e.content == 0 {
		return envelope{}
	}
	e.fixed = map[int]bool{}
	for _, at := range children(text, e.content) {
		if !e.readPart(text, at) {
			return envelope{}
		}
	}
	if len(e.fixed) == 0 && e.structured == 0 {
		return envelope{}
	}
	return e
}

func (e *envelope) readPart(text string, at int) bool {
	part := members(text, at)
	if part["type"] == 0 {
		return false
	}
	switch kind := stringAt(text, part["type"]); kind {
	case "text":
		if part["text"] == 0 {
			return false
		}
	case "image", "audio":
		if mime := part["mimeType"]; mime != 0 && strings.HasPrefix(stringAt(text, mime), kind+"/") {
			e.addMedia(text, part["data"])
		}
	case "resource":
		if part["resource"] == 0 {
			return false
		}
		if resource := members(text, part["resource"]); resource["uri"] != 0 {
			e.addMedia(text, resource["blob"])
		}
	case "resource_link":
	default:
		return false
	}
	e.fixed[part["type"]] = true
	return true
}

func (e *envelope) addMedia(text string, at int) {
	if at == 0 || text[at] != '"' {
		return
	}
	data := strings.TrimRight(stringAt(text, at), "=")
	for i := range len(data) {
		if c := data[i]; !isAlnum(c) && c != '+' && c != '/' {
			return
		}
	}
	e.fixed[at] = true
	e.media = append(e.media, span{start: at, end: skipQuoted(text, at), with: `""`})
}

func members(text string, at int) map[string]int {
	offsets := map[string]int{}
	for key, value := range children(text, at) {
		offsets[key] = value
	}
	return offsets
}
