// Package diff says what changed between two workspaces, and whom it breaks.
package diff

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/prove"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Severity says whom a change concerns.
type Severity string

// The severities, worst first. The first two fail the gate.
const (
	Breaking  Severity = "breaking"  // a valid call may be refused, or a promised output be missing
	Widening  Severity = "widening"  // a stopped call may run, a masked value show, or a safeguard be weaker
	Behaviour Severity = "behaviour" // the model reads something else
	Safe      Severity = "safe"
)

// Severities lists them, worst first.
var Severities = []Severity{Breaking, Widening, Behaviour, Safe}

// either stands for a change that may go both ways, which is reported once for each.
const either Severity = "either"

// Change is one difference, in one direction.
type Change struct {
	ID       string   `json:"id"` // Rule, and a digest of the change, of the changes that may limit it, and of Overlays
	Rule     string   `json:"rule"`
	Tool     string   `json:"tool"`
	Severity Severity `json:"severity"`
	Kind     string   `json:"kind"` // the key or file that changed: input_schema, policy, ...
	Message  string   `json:"message"`
	Old      string   `json:"old,omitempty"` // with secrets hidden, as in New
	New      string   `json:"new,omitempty"`
	Tools    []string `json:"tools,omitempty"` // those that it reaches, when it is not about one
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitzero"`
	Column   int      `json:"column,omitzero"`

	Overlays []string `json:"overlays,omitempty"` // the edited --config files, if it depends on their edits

	Accepted bool   `json:"accepted"`
	Reason   string `json:"reason,omitempty"`

	AffectedCalls int              `json:"affected_calls"`  // recorded calls that end otherwise because of it
	Calls         []*replay.Change `json:"calls,omitempty"` // the first of them
	Proof         prove.Direction  `json:"proof,omitzero"`  // with Options.Prove: a call that moves this way, or why none is known

	content   string // the id before bindRestraints and bindOverlays extend it
	what      string // Message, without the clause that says which way the change may go
	restrains bool
	policy    string   // the old and new digests of a changed policy
	deciders  []string // the ids of the policies or rules that it is about
	argument  string   // the argument that it is about, if any
	agent     string   // the agent that it is about, if any
}

// Fails reports whether the change fails the gate.
func (c *Change) Fails() bool { return c.Severity.gates() && !c.Accepted }

func (s Severity) gates() bool { return s != Behaviour && s != Safe }

// IsProse reports whether Old and New are sentences, which the model reads.
func (c *Change) IsProse() bool { return c.Rule == wordingChanged.ID }

// Result is every change, worst first.
type Result struct {
	Base    string    `json:"base"`
	Changes []*Change `json:"changes"`
	Summary Summary   `json:"summary"`
	// Traffic counts the recorded calls, decided under both sides. It is zero without any.
	Traffic replay.Summary `json:"traffic"`

	deleted map[entry]int // how many more of each acceptance the base has than head
}

// Summary counts the changes. Accepted ones count under their severity too.
type Summary struct {
	Breaking  int `json:"breaking"`
	Widening  int `json:"widening"`
	Behaviour int `json:"behaviour"`
	Safe      int `json:"safe"`
	Accepted  int `json:"accepted"`
}

// OK reports whether every breaking or widening change is accepted.
func (r *Result) OK() bool { return !slices.ContainsFunc(r.Changes, (*Change).Fails) }

// ChangesWhatTheModelReads reports whether a tool is shown or answers differently, apart from a call that is decided otherwise.
func (r *Result) ChangesWhatTheModelReads() bool {
	return slices.ContainsFunc(r.Changes, func(c *Change) bool {
		return c.Severity == Behaviour || slices.Contains([]string{"tool", "version", "input_schema", "default", "models"}, c.Kind)
	})
}

// comparison gathers the changes between two workspaces.
type comparison struct {
	base, head                 *workspace.Workspace
	basePolicies, headPolicies policyIndex
	changes                    []*Change
	succeeded                  map[string]bool // the tools of which some agent is served another version
}

// Options are the choices of one run.
type Options struct {
	BaseName string // as the user gave it
	Prove    bool   // settle which way changed policies go, with z3
}

// Run compares two workspaces that have loaded, and decides head's traces under
// both. The error is a source.Diagnostics if a trace file is broken.
func Run(ctx context.Context, base, head *workspace.Workspace, options Options) (*Result, error) {
	c := compare(base, head)
	if options.Prove {
		if err := c.prove(ctx); err != nil {
			return nil, err
		}
	}
	traffic, err := replay.Compare(ctx, base, head, nil)
	if errors.Is(err, replay.ErrNoInput) {
		traffic = &replay.Result{}
	} else if err != nil {
		return nil, err
	}
	lost, err := c.lostTraffic(ctx, options.BaseName, traffic.Changes)
	if err != nil {
		return nil, err
	}
	c.attribute(append(traffic.Changes, lost...))
	c.bindOverlays()
	c.unpassedOverlays()
	result := c.result()
	result.Base, result.Traffic = options.BaseName, traffic.Summary
	return result, nil
}

func compare(base, head *workspace.Workspace) *comparison {
	c := &comparison{base: base, head: head, basePolicies: indexPolicies(base), headPolicies: indexPolicies(head), succeeded: map[string]bool{}}
	c.missingBase()
	c.tools()
	c.agents()
	c.policies()
	c.settings()
	c.lock()
	c.lostTests()
	c.lostAnswers()
	c.bindRestraints(c.changes)
	return c
}

func (c *comparison) result() *Result {
	changes := slices.SortedStableFunc(slices.Values(c.changes), func(a, b *Change) int {
		return cmp.Or(slices.Index(Severities, a.Severity)-slices.Index(Severities, b.Severity),
			strings.Compare(a.Tool, b.Tool), strings.Compare(a.Message, b.Message), strings.Compare(a.ID, b.ID))
	})
	r := &Result{Changes: slices.CompactFunc(changes, func(a, b *Change) bool { return a.ID == b.ID && a.Message == b.Message })}
	r.markAccepted(c.base.Lock, c.head.Lock)
	r.count()
	return r
}

func (r *Result) count() {
	bySeverity, accepted := map[Severity]int{}, 0
	for _, change := range r.Changes {
		if bySeverity[change.Severity]++; change.Accepted {
			accepted++
		}
	}
	r.Summary = Summary{bySeverity[Breaking], bySeverity[Widening], bySeverity[Behaviour], bySeverity[Safe], accepted}
}
