package diff

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// judge says which rule an edit to one key falls under.
type judge struct {
	// choose picks the rule from the key's old and new values, which differ. An absent value is "". choose is nil
	// for a key that is compared elsewhere.
	choose func(was, is string) *Rule
	// A list's items are judged one by one, as added or removed.
	items bool
	// byDefault is the value of an absent key, so that writing it out is no change.
	byDefault string
	// inert means that the key's text is left out of a new tool's id; see contractDigest.
	inert bool
}

var (
	// ignored keys have no effect, or only name the thing that other keys describe.
	ignored = judge{inert: true}
	// inGraph keys make the nodes of the graph, which are compared by their digests.
	inGraph = judge{inert: true}
	// inCode keys are compared by what they mean once loaded, in this package.
	inCode = judge{}
	// asCheck is for a key that stops more calls when it is set, and fewer when it is not.
	asCheck = judge{choose: func(was, is string) *Rule {
		return direction(was != "", is != "", checkAdded, checkRemoved, checkEdited)
	}}
	// asDefaultContract is for the setting that lets tools without a contract be called.
	asDefaultContract = judge{byDefault: settings.NoDefaultContract, choose: func(was, is string) *Rule {
		return direction(was != settings.NoDefaultContract, is != settings.NoDefaultContract, accessGranted, accessWithdrawn, checkEdited)
	}}
)

// always puts every edit to a key, and to all under it, under one rule.
func always(r *Rule) judge {
	return judge{choose: func(_, _ string) *Rule { return r }, inert: !r.Severity.gates()}
}

// ordered is for a number, a duration or a boolean, where true is higher than false. An absent key that has no
// default is higher than any value. Any other text fails the gate.
func ordered(higher, lower *Rule) judge {
	return judge{choose: func(was, is string) *Rule {
		switch before, after := quantity(was), quantity(is); {
		case after > before:
			return higher
		case after < before:
			return lower
		}
		return unlisted
	}}
}

// members is for a list whose order makes no difference.
func members(added, removed *Rule) judge {
	return judge{items: true, choose: func(was, is string) *Rule { return direction(was != "", is != "", added, removed, unlisted) }}
}

// withDefault sets the key's default value. A list's items are separated by spaces.
func (j judge) withDefault(value string) judge {
	j.byDefault = value
	return j
}

func direction(was, is bool, added, removed, edited *Rule) *Rule {
	switch {
	case !was:
		return added
	case !is:
		return removed
	}
	return edited
}

// quantity converts a value to a number for comparing. Text that is no quantity gives NaN, which is neither
// higher nor lower than anything.
func quantity(text string) float64 {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	} else if duration, err := source.ParseDuration(text); err == nil {
		return duration.Seconds()
	} else if named, ok := map[string]float64{"": math.Inf(1), "false": 0, "true": 1}[text]; ok {
		return named
	}
	return math.NaN()
}

// edits reports each key that differs between two documents, under the rule that the table gives it.
func (s subject) edits(table keyTable, was, is *source.Node) {
	before, after := table.values(was), table.values(is)
	for _, path := range unionOfKeys(before, after) {
		v := after[path]
		if v.node == nil {
			v = before[path]
		}
		if v.judge.choose == nil {
			continue
		}
		one := s.placed(after[path].node)
		one.kind, _, _ = strings.Cut(path, ".")
		if v.judge.items {
			one.editedItems(path, v.judge, before[path].node, after[path].node)
			continue
		}
		from, to := textOf(before[path].node, v.judge.byDefault), textOf(after[path].node, v.judge.byDefault)
		if from == to || v.judge.byDefault != "" && quantity(from) == quantity(to) {
			continue
		}
		one.edited(v.judge.choose(from, to), path, from, to, hideSecrets(path, before[path].node, from), hideSecrets(path, after[path].node, to))
	}
}

func (s subject) editedItems(path string, j judge, was, is *source.Node) {
	items := func(n *source.Node) []string {
		if n.Absent() {
			return strings.Fields(j.byDefault)
		}
		return new(source.Reader).Strings(n) // The load has reported any faults.
	}
	for _, item := range schemadiff.Without(items(is), items(was)) {
		s.showing("", item).add(j.choose("", item), fmt.Sprintf("%s now has %s", path, clip(item)), path, "", item)
	}
	for _, item := range schemadiff.Without(items(was), items(is)) {
		s.showing(item, "").add(j.choose(item, ""), fmt.Sprintf("%s no longer has %s", path, clip(item)), path, item, "")
	}
}

// edited reports a value that changed. The id rests on the real values, and the message has those that may be shown.
func (s subject) edited(r *Rule, path, was, is, shownWas, shownIs string) {
	var message string
	switch {
	case r == wordingChanged:
		message = "the " + path + " changed"
	case shownWas == shownIs:
		message = path + " changed, in a part that is secret"
	case was == "":
		message = fmt.Sprintf("%s was set to %s", path, clip(shownIs))
	case is == "":
		message = fmt.Sprintf("%s was %s, and is no longer set", path, clip(shownWas))
	default:
		message = fmt.Sprintf("%s changed from %s to %s", path, clip(shownWas), clip(shownIs))
	}
	s.showing(shownWas, shownIs).add(r, message, path, was, is)
}

// entering is for a key with several choices, where it only matters whether the key has this value.
func entering(value string, entered, left *Rule) judge {
	return judge{choose: func(was, is string) *Rule {
		return direction(strings.EqualFold(was, value), strings.EqualFold(is, value), entered, left, unlisted)
	}}
}
