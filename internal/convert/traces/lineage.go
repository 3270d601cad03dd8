package traces

import "cmp"

// caller is the session, user and agent that a span belongs to. Any of them may be missing.
type caller struct{ session, user, agent string }

func (s span) caller() caller {
	return caller{
		session: s.attributes.text("gen_ai.conversation.id", "session.id", "langfuse.session.id", "ai.telemetry.metadata.sessionId"),
		user:    s.attributes.text("user.id", "enduser.id", "langfuse.user.id", "ai.telemetry.metadata.userId"),
		agent:   s.attributes.text("gen_ai.agent.name"),
	}
}

func (c caller) or(other caller) caller {
	return caller{cmp.Or(c.session, other.session), cmp.Or(c.user, other.user), cmp.Or(c.agent, other.agent)}
}

// lineage holds the spans of one trace by id, so that a span can inherit its caller from its ancestors.
type lineage struct {
	spans                   map[string]ancestor
	sessions, users, agents uniqueValue
}

type ancestor struct {
	caller
	parentID string
}

func (l *lineage) add(s span) {
	own := s.caller()
	if s.spanID != "" {
		known := l.spans[s.spanID]
		l.spans[s.spanID] = ancestor{known.or(own), cmp.Or(known.parentID, s.parentID)}
	}
	l.sessions.add(own.session)
	l.users.add(own.user)
	l.agents.add(own.agent)
}

// nearest returns the closest ancestor of a span that is wanted, or "".
func (l *lineage) nearest(spanID string, wanted func(spanID string) bool) string {
	const farthest = 16 // It also ends a cycle.
	for range farthest {
		if spanID = l.spans[spanID].parentID; spanID == "" || wanted(spanID) {
			return spanID
		}
	}
	return ""
}

// callerOf takes each field of the caller from the span, or from its nearest ancestor that has it. Failing that, it
// takes the value from the rest of the trace, if all spans that have one agree.
func (l *lineage) callerOf(spanID string) caller {
	return l.inherited(spanID).or(caller{l.sessions.get(), l.users.get(), l.agents.get()})
}

// inherited returns a span's caller, completed from its ancestors. It stores the result and removes the link to the
// parent, so that each chain is walked once and a cycle cannot loop.
func (l *lineage) inherited(spanID string) caller {
	s := l.spans[spanID]
	if s.parentID != "" {
		l.spans[spanID] = ancestor{caller: s.caller}
		l.spans[spanID] = ancestor{caller: s.or(l.inherited(s.parentID))}
	}
	return l.spans[spanID].caller
}

// uniqueValue collects values. get returns the value if all were the same, and "" if two differed.
type uniqueValue struct {
	value string
	many  bool
}

func (s *uniqueValue) add(value string) {
	s.value = cmp.Or(s.value, value)
	s.many = s.many || value != "" && value != s.value
}

func (s *uniqueValue) get() string {
	if s.many {
		return ""
	}
	return s.value
}
