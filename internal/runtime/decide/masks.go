package decide

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
)

// Checks read real values. What leaves the engine is computed a second time from
// masked values, and wherever the two differ, a mask hides something.

func (j *judge) maskArguments() {
	if j.Arguments == nil {
		return
	}
	var declared output.Declared
	if j.Problems != nil {
		declared = j.Tool.Input.Shape.NamesAt
	}
	j.Masked = Filter(j.Decision).Arguments(j.Call.Arguments, j.Arguments, declared)
}

var defaultFilter = output.New(output.Config{Redact: output.DefaultRedact})

// Filter returns the masks for records of the call's tool, or the default ones if it has none.
func Filter(d *Decision) *output.Filter {
	if d.Tool == nil {
		return defaultFilter
	}
	return d.Tool.Filter.ForRecords()
}

// Scrub masks, in a text about a call, all that the call's masks hide.
func Scrub(d *Decision, text string) string { return Filter(d).Text(text, d.Masked.Secrets) }

// SafeName masks and clips a tool or agent name, which the model may have made up, so that it is
// safe to put in a message.
func SafeName(name string) string { return Clip(defaultFilter.Text(name, output.Secrets{}), 128) }

// ShownArguments returns the call's arguments, masked, for a report.
func ShownArguments(d *Decision) []byte {
	if d.Arguments == nil {
		return []byte(Scrub(d, string(d.Call.Arguments)))
	}
	return d.Masked.JSON
}

// MaskedTags returns the call's tags with the masks of its arguments applied, because an application may copy a
// sensitive argument into a tag.
func MaskedTags(d *Decision) (map[string]string, jsonvalue.Places) {
	if len(d.Call.Tags) == 0 {
		return nil, nil
	}
	sent, _ := (&expr.Variables{Tags: d.Call.Tags}).Value("tags")
	masked, hidden := Filter(d).MaskValue(sent, d.Masked.Secrets)
	if hidden == nil {
		return d.Call.Tags, nil
	}
	tags := map[string]string{}
	for name, tag := range masked.(jsonvalue.Object) {
		tags[name] = fmt.Sprint(tag)
	}
	return tags, hidden
}

// MaskedVariables returns what the checks saw, as people and records may see it. It
// also reports whether a mask hides any of the arguments or tags.
func MaskedVariables(d *Decision) (variables expr.Variables, differ bool) {
	variables = d.Variables
	var inArguments, inTags jsonvalue.Places
	if d.Masked.Hidden != nil || len(d.Tool.Masking.Fields) > 0 { // A default may be sensitive.
		var masked any
		masked, inArguments = Filter(d).MaskValue(d.Arguments, d.Masked.Secrets)
		variables.Args, _ = masked.(jsonvalue.Object)
	}
	if variables.Tags, inTags = MaskedTags(d); d.Facts != nil {
		variables.Facts = d.Facts.Masked()
	}
	if differ = inArguments != nil || inTags != nil; differ {
		variables.Parts = nil // They hold pieces of the arguments, which the masks would not recognise.
	}
	return variables, differ
}

// ShownTotals returns the sums that a decision saw, less those that are unknown or
// would give a masked value away.
func ShownTotals(d *Decision) jsonvalue.Object {
	shown := jsonvalue.Object{}
	variables, differ := MaskedVariables(d)
	for _, a := range d.Addends {
		sum, known := d.Totals[a.Total.Name].(jsonvalue.Number)
		if known && (differ || d.Facts.ReadHidden()) {
			amount, err := a.Total.Addend(&expr.Scope{Variables: variables})
			known = err == nil && amount.Equal(a.Amount)
		}
		// A sum also holds what other tools have added.
		if known && !d.Workspace.Graph.AddsSensitive(a.Total.Name) {
			shown[a.Total.Name] = sum
		}
	}
	return shown
}
