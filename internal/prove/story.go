package prove

import (
	"fmt"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Counterexample is the calls that break a claim, which the engine has confirmed.
type Counterexample struct {
	*Call         // the only one, for never and always
	Steps []*Call `json:"steps"`
}

// Call is one call of an example.
type Call struct {
	Agent   string            `json:"agent"`
	User    User              `json:"user"`
	Tool    string            `json:"tool"`
	Version string            `json:"version"`
	Args    jsonvalue.Raw     `json:"args"`
	Tags    map[string]string `json:"tags,omitempty"`
	Now     string            `json:"now,omitzero"` // if the time matters

	// The state that a single call starts from.
	Called []string      `json:"called,omitempty"`
	Labels []string      `json:"labels,omitempty"`
	Facts  jsonvalue.Raw `json:"facts,omitzero"`
	Totals jsonvalue.Raw `json:"totals,omitzero"`
	// Free holds the derived values and totals that a comparison of policies chose, and did not compute.
	Free jsonvalue.Raw `json:"free,omitzero"`

	// What happens to a call of a sequence.
	Session   string        `json:"session,omitzero"`
	Confirmed bool          `json:"confirmed,omitzero"` // a person is asked, and agrees
	Failed    bool          `json:"failed,omitzero"`
	Result    jsonvalue.Raw `json:"result,omitzero"`
}

// User is who an agent calls for.
type User struct {
	ID     string   `json:"id"`
	Tenant string   `json:"tenant"`
	Roles  []string `json:"roles"`
}

func callOf(step *policytest.Step, tool *workspace.Tool) *Call {
	who, given := step.Caller, step.Given
	c := &Call{
		Agent: who.Agent, User: User{who.User, who.Tenant, who.Roles}, Tool: tool.Name, Version: tool.Version.String(),
		Args: step.Args, Tags: step.Tags, Called: given.Called, Labels: given.Labels, Session: step.Session, Result: step.Result,
	}
	if !step.Now.IsZero() {
		c.Now = step.Now.Format(time.RFC3339Nano)
	}
	if given.Facts != nil {
		c.Facts = jsonvalue.Encode(given.Facts)
	}
	if given.Totals != nil {
		c.Totals = jsonvalue.Encode(given.Totals)
	}
	return c
}

// String writes the call on one line. Its texts are not yet safe for a terminal.
func (c *Call) String() string {
	parts := []string{fmt.Sprintf("%s calls %s@%s with %s for user %q", c.Agent, c.Tool, c.Version, c.Args, c.User.ID)}
	add := func(present bool, format string, values ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	add(c.User.Tenant != plainTenant, "tenant %q", c.User.Tenant)
	add(len(c.User.Roles) > 0, "roles %q", c.User.Roles)
	for _, name := range jsonvalue.Keys(c.Tags) {
		add(true, "tag %s=%q", name, c.Tags[name])
	}
	add(len(c.Called) > 0, "after %q", c.Called)
	add(len(c.Labels) > 0, "under the labels %q", c.Labels)
	add(c.Now != "", "at %s", c.Now)
	add(c.Facts != nil, "given the facts %s", c.Facts)
	add(c.Totals != nil, "given the totals %s", c.Totals)
	add(c.Free != nil, "given %s", c.Free)
	return strings.Join(parts, ", ")
}

// Story tells the calls in order, one on each line.
func (e *Counterexample) Story() (lines []string) {
	if e.Call != nil {
		return []string{e.String()}
	}
	for i, c := range e.Steps {
		line := c.String()
		if i > 0 && c.Session != e.Steps[i-1].Session {
			line = "in a new session, " + line
		}
		if c.Confirmed {
			line += "; a person confirms it"
		}
		if c.Result != nil {
			line += "; the tool answers " + string(c.Result)
		}
		if c.Failed {
			line += "; it fails"
		}
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, line))
	}
	return lines
}
