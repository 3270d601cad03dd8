package output

import (
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

const (
	ellipsis = "…"
	// envelopeFields is more than an MCP result or any of its parts has.
	envelopeFields = 8
	// envelopeBytes spares a part's MIME type and URI.
	envelopeBytes = 256
)

// allowance is how much of each list, object and string a cut keeps. Rows are
// the items of a list that is not within another.
type allowance struct{ rows, items, fields, bytes int }

// apply writes well-formed JSON compactly, within the allowance.
func (a allowance) apply(text string) (string, loss) {
	c := cutter{allowance: a, loss: new(loss), json: text, envelope: readEnvelope(text)}
	c.value(skipSpace(text, 0), position{protocol: c.envelope.content != 0})
	return borrow(c.out), *c.loss
}

type cutter struct {
	allowance allowance
	loss      *loss
	json      string
	envelope  envelope
	embedding int
	out       []byte
}

// position is what a value's surroundings say about it.
type position struct {
	key      string
	inRow    bool
	protocol bool // part of an MCP envelope
}

// value copies the value at an offset and returns the offset after it.
func (c *cutter) value(at int, p position) int {
	switch c.json[at] {
	case '{':
		return c.object(at, p)
	case '[':
		return c.list(at, p)
	}
	end := skipValue(c.json, at)
	if c.json[at] == '"' && !c.envelope.fixed[at] {
		c.text(c.json[at:end], p)
	} else {
		c.out = append(c.out, c.json[at:end]...)
	}
	return end
}

func (c *cutter) text(quoted string, p position) {
	size := c.allowance.bytes
	if p.protocol && (p.key == "mimeType" || p.key == "uri") {
		size = max(size, envelopeBytes)
	}
	text := unquote(quoted)
	if c.embedding < maxEmbedding && holdsJSON(text) {
		inner := cutter{allowance: c.allowance, loss: c.loss, json: text, embedding: c.embedding + 1}
		inner.value(skipSpace(text, 0), position{inRow: p.inRow})
		text = borrow(inner.out)
	} else if len(text)-len(ellipsis) > size {
		kept := prefix(text, size)
		c.loss.characters += utf8.RuneCountInString(text[len(kept):])
		text = kept + ellipsis
	}
	c.out = jsonvalue.AppendQuote(c.out, text)
}

func (c *cutter) list(at int, p position) int {
	limit, item, rows := c.allowance.items, position{inRow: true}, false
	switch {
	case p.protocol && at == c.envelope.content:
		limit, item = max(c.allowance.fields, 1), position{protocol: true}
	case !p.inRow && p.key != "columns" && p.key != "headers":
		limit, rows = c.allowance.rows, true
	}
	c.out = append(c.out, '[')
	count := 0
	for at = skipSpace(c.json, at+1); c.json[at] != ']'; at = skipGap(c.json, at) {
		if count++; count > limit {
			at = skipValue(c.json, at)
			continue
		}
		if count > 1 {
			c.out = append(c.out, ',')
		}
		at = c.value(at, item)
	}
	c.out = append(c.out, ']')
	if count > limit && rows {
		c.loss.rows += count - limit
		c.loss.ofRows += count
	} else if count > limit {
		c.loss.items += count - limit
	}
	return at + 1
}

func (c *cutter) object(at int, p position) int {
	limit := c.allowance.fields
	if p.protocol {
		limit = max(limit, envelopeFields)
	}
	c.out = append(c.out, '{')
	count := 0
	for at = skipSpace(c.json, at+1); c.json[at] != '}'; at = skipGap(c.json, at) {
		key := c.json[at:skipQuoted(c.json, at)]
		at = skipGap(c.json, at+len(key))
		if count++; count > limit {
			c.loss.fields++
			at = skipValue(c.json, at)
			continue
		}
		if count > 1 {
			c.out = append(c.out, ',')
		}
		c.out = append(append(c.out, key...), ':')
		at = c.value(at, position{key: key[1 : len(key)-1], inRow: p.inRow, protocol: p.protocol && at != c.envelope.structured})
	}
	c.out = append(c.out, '}')
	return at + 1
}
