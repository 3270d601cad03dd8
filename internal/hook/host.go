package hook

import (
	"fmt"
	"strings"
)

// host is one coding agent's protocol, and its settings.
type host struct {
	name string
	// read also reports whether the event is one of those before and after a tool.
	read func(fields object) (e *event, known bool)
	// decide words "deny" or "ask".
	decide func(decision, reason string) object
	// show words a result for the model, as far as the host allows. It returns nil if there is nothing to say.
	show func(*event, view) object

	file      string // from the project's folder
	versioned bool   // the file must have "version": 1
	events    []string
	// entry returns, as JSON, what the list of an event holds for a command, which is given as a JSON string.
	entry func(event, command string) string
	// next is what the user must still do before the host runs the hook.
	next string
}

var allHosts = []*host{&claudeCode, &codex, &gemini, &cursor, &copilot}

// Hosts returns the names of the hosts.
func Hosts() (names []string) {
	for _, h := range allHosts {
		names = append(names, h.name)
	}
	return names
}

func hostNamed(name string) (*host, error) {
	for _, h := range allHosts {
		if h.name == name {
			return h, nil
		}
	}
	return nil, fmt.Errorf("there is no host %q; use one of %s", name, strings.Join(Hosts(), ", "))
}
