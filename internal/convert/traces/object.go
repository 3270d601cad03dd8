package traces

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// object reads a span, a line of an agent's log, a message, or something that holds messages.
func (f *traceFile) object(around *transcript) error {
	own, found, calls, skipped := &transcript{file: f}, f.found, f.calls, f.skipped
	object, names, err := f.members(own)
	if err != nil {
		return err
	}
	if s, ok := readAnySpan(object); ok {
		f.found, f.skipped = f.found+1, skipped // A trace may list its observations by id alone.
		return f.importer.spans.add(s, f)
	}
	if text := object.text(timeKeys...); text != "" && text != "0" && object.time(timeKeys...).IsZero() {
		f.note(&f.badTimes)
	}
	if f.agent.note(object, f); f.agent.host != "" {
		f.found++
		for _, c := range own.conversations {
			c.agentSession = f.agent.session
		}
		return cmp.Or(f.agentLine(object, around), own.end())
	}
	if events, ok := readMessage(object); ok && f.found == found {
		f.found++
		f.noteUnread(object, events, own)
		if object.has("stop_reason") && f.importer.hasRequests && f.decoder.StackDepth()+f.searching == 0 {
			// Anthropic's response is a bare message, which the next request repeats.
			return cmp.Or(own.add(own.of(""), events, ""), f.end(own, object))
		}
		c := around.of(object.text(sessionKeys...))
		c.batch.rank(object, events)
		return around.add(c, events, messageFingerprint(object, c))
	}
	events, ok := readExchange(object, 0)
	if ok {
		f.found++
		if err := own.add(own.of(""), events, ""); err != nil {
			return err
		}
	}
	searched := f.calls == calls
	if searched {
		err = f.search(object, names, own)
	}
	if !searched || f.calls == calls {
		f.noteUnread(object, events, own)
	}
	if f.found == found && len(names) == len(object) {
		f.note(&f.skipped)
	}
	return cmp.Or(err, f.end(own, object))
}

func (f *traceFile) agentLine(line fields, around *transcript) error {
	for _, message := range f.agent.messages(line) {
		c := around.of(f.agent.session)
		events, fingerprint := f.agent.read(message, c)
		c.agentSession = f.agent.session
		if err := around.add(c, events, fingerprint); err != nil {
			return err
		}
	}
	return nil
}

// end finishes the transcript of the messages in an object. If the object is a request to a model, its calls are
// joined with those of earlier requests.
func (f *traceFile) end(t *transcript, holder fields) error {
	t.date(holder.time(timeKeys...))
	if !isRequest(holder) {
		return t.end()
	}
	for _, c := range t.conversations {
		f.importer.hasRequests = true
		if err := f.importer.joinRequest(c); err != nil {
			return err
		}
	}
	return nil
}

// search looks for messages and spans under the keys that no format names.
func (f *traceFile) search(object fields, names []string, own *transcript) error {
	outer, unread := f.decoder, f.unread
	defer func() { f.decoder, f.searching = outer, f.searching-1 }()
	if f.searching++; f.searching > deepestSearch {
		return nil
	}
	calls := f.calls
	for _, name := range names {
		raw := unquoted(object[name])
		if slices.Contains(dataKeys, name) || raw.Kind() != '[' && raw.Kind() != '{' || !raw.IsValid(lenient) {
			continue
		}
		f.decoder = jsontext.NewDecoder(bytes.NewBuffer(raw), lenient)
		skipped, list := f.skipped, &transcript{file: f}
		err := f.tentatively(func() error {
			if raw.Kind() == '{' {
				return f.object(own)
			}
			return cmp.Or(f.list(list), f.end(list, object))
		})
		if f.skipped = skipped; err != nil {
			return err
		}
	}
	if f.calls == calls {
		f.unread = unread // The caller counts the unread calls of the whole object.
	}
	return nil
}

// deepestSearch limits the nesting of searches, each of which parses its value again.
const deepestSearch = 8
