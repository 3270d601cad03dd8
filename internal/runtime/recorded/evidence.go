package recorded

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Revealed returns a record with the real values that its evidence kept in place of
// their masks. It is for deciding, and must never be shown or stored.
func Revealed(r *trace.Record) *trace.Record {
	if r.Unsealed == nil || len(r.Unsealed.Kept) == 0 {
		return r
	}
	revealed := *r
	arguments, _ := decide.ParseArguments(r.Parameters)
	tags, _ := (&expr.Variables{Tags: r.ContextTags}).Value("tags")
	result, _ := (&output.Document{JSON: r.Result}).Value()
	var fields any = jsonvalue.Object{trace.InArguments: arguments, trace.InTags: tags, trace.InResult: result}

	revealed.NameMasked(trace.InArguments, jsonvalue.FindDotted(arguments, r.Masked))
	revealed.MaskedPlaces = slices.DeleteFunc(slices.Concat(revealed.MaskedPlaces, r.Unsealed.Unkept), func(pointer string) bool {
		return r.Unsealed.Kept[pointer] != nil
	})
	changed := map[string]bool{}
	for pointer, text := range r.Unsealed.Kept {
		if path := jsonvalue.ParsePath(pointer); len(path) > 0 {
			value, _ := jsonvalue.Parse(text)
			fields, changed[path[0]] = jsonvalue.Put(fields, path, value), true
		}
	}
	field := func(name string) any { return jsonvalue.ValueAt(fields, []string{name}) }
	if changed[trace.InArguments] {
		revealed.Parameters, revealed.Masked = jsonvalue.Encode(field(trace.InArguments)), revealed.MaskedIn(trace.InArguments).Dotted()
	}
	if changed[trace.InResult] {
		revealed.Result = jsonvalue.Encode(field(trace.InResult))
	}
	if tags, ok := field(trace.InTags).(jsonvalue.Object); ok && changed[trace.InTags] {
		revealed.ContextTags = make(map[string]string, len(tags))
		for name, tag := range tags {
			revealed.ContextTags[name], _ = tag.(string)
		}
	}
	return &revealed
}
