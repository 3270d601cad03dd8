package traces

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// conversation pairs calls with their results, and writes them in the order in
// which they were made.
type conversation struct {
	file         *traceFile
	number       int    // its position in the file, from 1
	session      string // as its messages name it
	agentSession string // a coding agent's, which its subagents' logs share
	id           string
	queue        []*heldCall // not yet written
	waiting      unanswered
	batch        batch
	turn         []*heldCall // the calls since the last result, for results that have no id
	afterResult  bool        // whether the last event was a result
	history      digest      // a digest of what the user has said so far
	written      int
	taken        bool // whether Importer.requests has taken it over
}

// scope identifies the conversation. If it has a session id, the scope is the same in every file.
func (c *conversation) scope() string {
	return cmp.Or(c.session, fmt.Sprint(c.file.label, " ", c.number))
}

// add handles one event of a message. Copies of a message have the same fingerprint.
func (c *conversation) add(e event, fingerprint string) {
	switch e.kind {
	case isPrompt:
		c.history = digestOf(string(c.history[:]), e.prompt)
	case isAnswer:
		c.answer(e.call)
		c.afterResult = true
	case isCall:
		c.ask(e.call, fingerprint)
		c.afterResult = false
	}
}

func (c *conversation) ask(asked call, fingerprint string) {
	if asked.name == "" {
		c.file.note(&c.file.nameless)
		return
	}
	if c.file.calls++; c.afterResult {
		c.turn = nil
	}
	made, byFingerprint := &heldCall{call: asked, conversation: c, history: c.history}, c.file.importer.byFingerprint
	made.host, made.dir, made.project = c.file.agent.host, c.file.agent.dir, c.file.agent.project
	if made.host != "" && made.arguments == nil {
		c.file.withoutArguments++
	}
	key := repeatKey{fingerprint: fingerprint, occurrence: made.rank}
	if fingerprint != "" && made.id != "" {
		key.call = made.digest()
	}
	switch first := byFingerprint[key]; {
	case first == nil:
		if c.queue = append(c.queue, made); key.call != (digest{}) {
			byFingerprint[key] = made
		}
	case first.status == "" && !first.written:
		first.setAnswer(made.call)
		c.waiting.drop(first.id, first)
		made = first
	}
	// A copy of an answered call also waits, so that the copy of its result is not reported as an orphan.
	if made.status == "" {
		c.turn = append(c.turn, made)
		c.waiting.push(made.id, made)
	}
}

// answer finds the call that waits for the answer's id. Answers without ids
// come in the order of their turn's calls.
func (c *conversation) answer(answer call) {
	if made := c.waiting.pop(answer.id); made != nil {
		made.setAnswer(answer)
		return
	}
	for _, made := range c.turn {
		if made.status == "" && (answer.id == "" || made.id == "") && (answer.name == "" || answer.name == made.name) {
			c.waiting.drop(made.id, made)
			made.setAnswer(answer)
			return
		}
	}
	if c.file.agent.host != hosts.Gemini { // Gemini CLI logs a result with its call, and again in the next message.
		c.file.note(&c.file.orphans)
	}
}

// answered counts the calls at the head of the queue that have their results.
func (c *conversation) answered() int {
	if n := slices.IndexFunc(c.queue, func(made *heldCall) bool { return made.status == "" }); n >= 0 {
		return n
	}
	return len(c.queue)
}

func (c *conversation) write(n int) error {
	for _, made := range c.queue[:n] {
		if made.moved {
			continue
		}
		if c.id == "" {
			c.name()
		}
		for _, one := range made.translated() {
			c.written++
			ids := trace.Record{TraceID: c.id, SessionID: cmp.Or(c.agentSession, c.id), CallID: fmt.Sprintf("%s-%d", c.id, c.written)}
			if err := c.file.importer.write(c.file.name, ids, one); err != nil {
				return err
			}
		}
		made.written, made.arguments, made.result = true, nil, nil // The call is kept so that later copies are recognised.
	}
	c.queue = slices.Delete(c.queue, 0, n)
	c.turn = slices.DeleteFunc(c.turn, func(made *heldCall) bool { return made.status != "" })
	return nil
}

func (c *conversation) name() {
	hash := sha256.New()
	for _, made := range c.queue {
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00%s\x00%s\x00", made.id, made.name, []byte(made.arguments), []byte(made.result))
	}
	c.id = fmt.Sprintf("%s-%d-%x", c.file.label, c.number, hash.Sum(nil)[:5])
	c.file.importer.summary.Traces++
}
