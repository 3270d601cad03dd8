package traces

import (
	"crypto/sha256"
	"io"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// call is a tool call in any format.
type call struct {
	id        string // the provider's, which need not be unique
	rank      int    // how many earlier calls of its batch have the same id
	name      string
	arguments jsonvalue.Raw
	at        time.Time
	status    string // empty until it is answered
	result    jsonvalue.Raw

	host, dir, project string // of a coding agent
}

// setAnswer gives the call a status and a result, unless it already has them.
func (c *call) setAnswer(answer call) {
	if c.status == "" {
		c.status, c.result = answer.status, answer.result
	}
}

// digest is a short hash of some texts, for use in a key or a comparison.
type digest [12]byte

func digestOf(texts ...string) digest {
	hash := sha256.New()
	for _, text := range texts {
		_, _ = io.WriteString(hash, text+"\x00") // Writing to a hash cannot fail.
	}
	return digest(hash.Sum(nil))
}

func (c *call) digest() digest { return digestOf(c.id, c.name, string(c.arguments)) }

// parameters returns arguments as an object if the engine would accept them as
// one, and otherwise as the model's own text, for the engine to refuse again.
func parameters(raw jsonvalue.Raw) jsonvalue.Raw {
	if raw == nil {
		return nil
	}
	text := unquoted(raw)
	if text.Kind() == '{' {
		if strict := strictJSON(text); strict != nil {
			return strict
		}
	}
	return jsonvalue.Quote(string(text))
}

// result returns what a tool answered. Text stays text, also when the format
// wraps it in content blocks.
func result(raw jsonvalue.Raw) jsonvalue.Raw {
	if raw == nil {
		return nil
	}
	if raw.Kind() == '"' {
		return jsonvalue.Quote(asText(raw))
	}
	if text, ok := textOfBlocks(asList(raw)); ok {
		return jsonvalue.Quote(text)
	}
	if strict := strictJSON(raw); strict != nil {
		return strict
	}
	return jsonvalue.Quote(string(raw))
}

func textOfBlocks(blocks []jsonvalue.Raw) (string, bool) {
	var texts []string
	for _, raw := range blocks {
		block := asFields(raw)
		if !strings.HasSuffix(block.text("type"), "text") && len(block) > 1 || block["text"].Kind() != '"' {
			return "", false
		}
		texts = append(texts, block.text("text"))
	}
	return strings.Join(texts, "\n"), len(texts) > 0
}

// strictJSON compacts JSON that jsonvalue accepts, and returns nil for the rest.
func strictJSON(raw jsonvalue.Raw) jsonvalue.Raw {
	compact := raw.Clone()
	if !jsonvalue.Valid(raw) || !jsonvalue.Compact(&compact) {
		return nil
	}
	return compact
}
