package output

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Arguments holds a call's arguments as they were sent, with a filter's masks applied.
type Arguments struct {
	JSON jsonvalue.Raw
	// Hidden names the places where JSON differs from what was sent, as View.Hidden does.
	Hidden jsonvalue.Places
	// Secrets has the hidden values, both as they were sent and as the tool gets them.
	Secrets Secrets
}

// Declared returns the names that a tool's schema declares for the object at a place.
type Declared func(object jsonvalue.Path) []string

// Arguments masks sent, which is a JSON object or empty. checked is what the tool gets, with defaults and cleaned paths, or nil.
// Pass declared if the schema refused the call, so that a sensitive argument that is misspelt or misplaced is hidden too.
func (f *Filter) Arguments(sent jsonvalue.Raw, checked jsonvalue.Object, declared Declared) Arguments {
	if sent = bytes.TrimSpace(sent); len(sent) == 0 || sent[0] != '{' {
		sent = jsonvalue.Raw("{}")
	}
	if checked == nil && !jsonvalue.Valid(sent) { // Sensitive fields cannot be found in invalid JSON, so all of it is masked.
		return Arguments{JSON: jsonvalue.Quote(Mask), Hidden: jsonvalue.Places{{}}}
	}
	text, a := sent, Arguments{}
	if declared != nil && len(f.fields) > 0 {
		value, _ := jsonvalue.Parse(sent)
		if f.hideMisnamed(value, nil, declared, &a.Secrets) {
			text, a.Secrets = jsonvalue.Encode(value), a.Secrets.union(Secrets{})
		}
	}
	a.JSON, a.Secrets = f.maskJSON(text, a.Secrets)
	// The checked arguments may hold secrets that were never sent, such as a default or a cleaned path.
	if !bytes.Equal(a.JSON, sent) || len(f.fields) > 0 && f.namesField(checked) {
		_, a.Secrets = f.maskJSON(jsonvalue.Encode(checked), a.Secrets)
		a.JSON, _ = f.maskJSON(text, a.Secrets)
		before, _ := jsonvalue.Parse(sent)
		after, _ := jsonvalue.Parse(a.JSON)
		a.Hidden = jsonvalue.Differences(before, after)
	}
	return a
}

// namesField reports whether any key, at any depth, may name a sensitive field.
func (f *Filter) namesField(value any) bool {
	isField := func(key string) bool {
		return slices.ContainsFunc(f.fields, func(field field) bool {
			return field.isNamed(key) || strings.EqualFold(key, field.dotted)
		})
	}
	return jsonvalue.Find(value, func(part any) bool { return jsonvalue.HasKey(part, isField) }) != nil
}

// hideMisnamed masks, in place, the undeclared members that look like misspelt or
// misplaced sensitive ones, which no mask would find by name. It reports whether there were any.
func (f *Filter) hideMisnamed(value any, at jsonvalue.Path, declared Declared, secrets *Secrets) (found bool) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			found = f.hideMisnamed(item, append(at, strconv.Itoa(i)), declared, secrets) || found
		}
	case jsonvalue.Object:
		names := declared(at)
		sensitive := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.leadsToField(name) })
		for name, item := range value {
			if item == nil || slices.Contains(names, name) || !misspelt(name, sensitive) && !f.endsPath(name) {
				found = f.hideMisnamed(item, append(at, name), declared, secrets) || found
				continue
			}
			secrets.addAll(borrow(jsonvalue.Encode(item)), 0)
			value[name], found = Mask, true
		}
	}
	return found
}

func misspelt(name string, names []string) bool {
	meant := source.Nearest(name, names)
	return meant != "" && !strings.EqualFold(meant, name)
}

// endsPath reports whether a name is the last part of a sensitive field's dotted path. Such a name is normally masked only at that path.
func (f *Filter) endsPath(name string) bool {
	return slices.ContainsFunc(f.fields, func(field field) bool { return len(field.path) > 1 && strings.EqualFold(field.name, name) })
}

// leadsToField reports whether a name is part of a sensitive field's path.
func (f *Filter) leadsToField(name string) bool {
	return slices.ContainsFunc(f.fields, func(field field) bool {
		return slices.ContainsFunc(field.path, func(part string) bool { return strings.EqualFold(part, name) })
	})
}
