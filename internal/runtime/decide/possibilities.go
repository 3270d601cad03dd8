package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Names is a set, such as the tools that have succeeded, of which some members may be in doubt.
type Names struct {
	Known   []string
	Unknown map[string]jsonvalue.Unknown // these may or may not be in it
	From    map[string]string            // for labels, the call that brought each
}

// doubt is a member of `called` or `labels` that a check reads and that is not known.
type doubt struct {
	variable, name string
	why            jsonvalue.Unknown
}

// maxDoubts bounds the work, which doubles with each doubt.
const maxDoubts = 6

// judgePossibilities judges a call once for each combination of the doubtful members of `called` and `labels`. If
// the results differ, the call is refused because of the doubt.
func judgePossibilities(d *Decision, known Knowledge) {
	var doubts []doubt
	for _, set := range []struct {
		variable string
		Names
	}{{graph.Called, d.Called}, {graph.Labels, d.Labels}} {
		for _, name := range jsonvalue.Keys(set.Unknown) {
			if d.Workspace.Graph.Reads(d.Tool).Has(set.variable, name) {
				doubts = append(doubts, doubt{set.variable, name, set.Unknown[name]})
			}
		}
	}
	if doubts == nil {
		runChecks(d, d.Variables, known)
		return
	}
	before := *d
	runChecks(d, d.Variables, known)
	code, agree := cmp.Or(refusalCode(d), PolicyDenied), len(doubts) <= maxDoubts
	for members := 1; agree && members < 1<<len(doubts); members++ {
		other, variables := before, before.Variables
		for i, doubt := range doubts {
			if set := map[string]*[]string{graph.Called: &variables.Called, graph.Labels: &variables.Labels}[doubt.variable]; members>>i&1 == 1 {
				*set = append(slices.Clip(*set), doubt.name)
			}
		}
		runChecks(&other, variables, known)
		sameAmount := func(a, b Addend) bool { return a.Key == b.Key && a.Amount.Equal(b.Amount) }
		agree = other.Effect == d.Effect && other.Inconclusive == d.Inconclusive && (d.Effect == policy.Deny || slices.EqualFunc(other.Addends, d.Addends, sameAmount))
		if !agree && refusalCode(d) == "" {
			code, d.Stage, d.Policies, d.Rule = cmp.Or(refusalCode(&other), code), other.Stage, other.Policies, other.Rule
		}
	}
	if agree {
		return
	}
	first := doubts[0]
	gap := &Gap{Check: fmt.Sprintf("a check of %s in %s", first.name, first.variable), Unknown: first.why}
	if d.Err = gap; first.why.Missing() {
		d.Gap, d.Inconclusive = gap, true
	}
	(&judge{Decision: d}).refuse(code, fixFor(first.why))
}

func refusalCode(d *Decision) Code {
	if d.Effect == policy.Deny {
		return d.Code
	}
	return ""
}

// fixFor tells the model what to do about a check that read an unknown.
func fixFor(why jsonvalue.Unknown) string {
	if why == jsonvalue.InDoubt {
		return "Check whether an earlier call took effect, and look up what this one is about: it rests on a call whose outcome is not known."
	}
	return "Look up what this call is about, and then send it again: it rests on something that is not known here."
}
