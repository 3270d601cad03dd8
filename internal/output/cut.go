package output

import (
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

const (
	ellipsis = "…"
	// partFields is more fields than any MCP content part has, so parts never lose one.
	partFields = 8
	// partBytes is the minimum length kept of a part's MIME type and URI.
	partBytes = 256
)

// allowance says how much of each list, object and string truncation keeps. Rows are the items of a list that is not inside another list.
type allowance struct{ rows, items, fields, bytes int }

// apply writes a section compactly, within the allowance.
func (a allowance) apply(s section) (section, loss) {
	c := cutter{allowance: a, loss: new(loss), reader: jsonvalue.NewReader(s.json), fixed: s.protocol().fixed}
	c.value(position{inParts: s.isParts})
	s.json = borrow(c.out)
	return s, *c.loss
}

type cutter struct {
	allowance allowance
	loss      *loss
	reader    jsonvalue.Reader
	fixed     map[int]bool
	embedding int
	out       []byte
}

// position says where a value is in the document.
type position struct {
	key     string
	inRow   bool
	inParts bool
}

// value copies the next value.
func (c *cutter) value(p position) {
	switch first := c.reader.Peek(); {
	case first == '{':
		c.object(p)
	case first == '[':
		c.list(p)
	case first == '"' && !c.fixed[c.reader.Offset()]:
		c.text(textOf(c.reader.Next()), p)
	default:
		c.out = append(c.out, c.reader.Next().JSON...)
	}
}

func (c *cutter) text(text string, p position) {
	size := c.allowance.bytes
	if p.inParts && (p.key == "mimeType" || p.key == "uri") {
		size = max(size, partBytes)
	}
	if c.embedding < maxEmbedding && holdsJSON(text) {
		inner := cutter{allowance: c.allowance, loss: c.loss, reader: jsonvalue.NewReader(text), embedding: c.embedding + 1}
		inner.value(position{inRow: p.inRow})
		text = borrow(inner.out)
	} else if len(text)-len(ellipsis) > size {
		kept := prefix(text, size)
		c.loss.characters += utf8.RuneCountInString(text[len(kept):])
		text = kept + ellipsis
	}
	c.out = jsonvalue.AppendQuote(c.out, text)
}

func (c *cutter) list(p position) {
	limit, item, rows := c.allowance.items, position{inRow: true}, false
	switch {
	case p.inParts && len(c.out) == 0: // the list of parts itself
		limit, item = max(c.allowance.fields, 1), position{inParts: true}
	case !p.inRow && p.key != "columns" && p.key != "headers":
		limit, rows = c.allowance.rows, true
	}
	c.out = append(c.out, '[')
	count := 0
	for range c.reader.Items() {
		if count++; count > limit {
			continue
		}
		if count > 1 {
			c.out = append(c.out, ',')
		}
		c.value(item)
	}
	c.out = append(c.out, ']')
	if count > limit && rows {
		c.loss.rows += count - limit
		c.loss.ofRows += count
	} else if count > limit {
		c.loss.items += count - limit
	}
}

func (c *cutter) object(p position) {
	limit := c.allowance.fields
	if p.inParts {
		limit = max(limit, partFields)
	}
	c.out = append(c.out, '{')
	count := 0
	for name, key := range c.reader.Members() {
		if count++; count > limit {
			c.loss.fields++
			continue
		}
		if count > 1 {
			c.out = append(c.out, ',')
		}
		c.out = append(append(c.out, key.JSON...), ':')
		c.value(position{key: name, inRow: p.inRow, inParts: p.inParts})
	}
	c.out = append(c.out, '}')
}
