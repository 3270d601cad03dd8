package session

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
)

// Keys of a record's `remembered` that are not facts; no fact's name has a $.
const (
	skippedKey = "$skipped" // facts whose `when` was false
	brokenKey  = "$broken"  // for each fact, the keys that could not be computed
	anyKey     = "\x00"     // in such a list of keys, stands for the whole fact
)

func brokenChange(fact, key string) Change {
	return Change{Fact: fact, Keyed: key != anyKey, Key: key, To: Entry{Value: jsonvalue.NotComputed}}
}

// EncodeRemembered writes changes, masked, as a record's `remembered`. It also returns the places that are hidden.
func EncodeRemembered(changes []Change) (remembered jsonvalue.Raw, hidden jsonvalue.Places) {
	all := jsonvalue.Object{}
	within := func(name string) jsonvalue.Object {
		if _, ok := all[name].(jsonvalue.Object); !ok {
			all[name] = jsonvalue.Object{}
		}
		return all[name].(jsonvalue.Object)
	}
	for _, change := range changes {
		shown, at, key := change.To.Value, jsonvalue.Path{change.Fact}, anyKey
		if change.To.Shown != nil {
			shown = change.To.Shown
		}
		if change.Keyed {
			key, at = change.Key, append(at, change.Key)
		}
		switch _, unknown := shown.(jsonvalue.Unknown); {
		case change.Label != "":
			continue
		case change.Skip:
			within(skippedKey)[change.Fact] = true
			continue
		case change.To.HiddenKey:
			within(change.Fact)[output.Mask], hidden = shown, append(hidden, at[:1])
			continue
		case unknown:
			keys, _ := within(brokenKey)[change.Fact].([]any)
			within(brokenKey)[change.Fact] = append(keys, key)
			continue
		case change.Keyed:
			within(change.Fact)[key] = shown
		default:
			all[change.Fact] = jsonvalue.Clone(shown) // A later change may add keys to it.
		}
		if change.To.Shown != nil {
			for _, place := range jsonvalue.Differences(change.To.Value, shown) {
				hidden = append(hidden, slices.Concat(at, place))
			}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	return jsonvalue.Encode(all), hidden
}

// DecodeRemembered returns the changes to one fact that a record's `remembered` holds, or nil if it does not
// mention the fact. The masked places of remembered must already hold unknowns.
func DecodeRemembered(remembered jsonvalue.Object, fact string, keyed bool) []Change {
	var changes []Change
	value, stored := remembered[fact]
	if entries, ok := value.(jsonvalue.Object); ok && keyed {
		for _, key := range jsonvalue.Keys(entries) {
			changes = append(changes, Change{Fact: fact, Keyed: true, Key: key, To: Entry{Value: entries[key]}})
		}
	} else if stored && (!keyed || value == nil || value == jsonvalue.Masked) {
		changes = append(changes, Change{Fact: fact, To: Entry{Value: value}})
	}
	broken, _ := jsonvalue.ValueAt(remembered, []string{brokenKey, fact}).([]any)
	for _, item := range broken {
		key, _ := item.(string)
		changes = append(changes, brokenChange(fact, key))
	}
	if jsonvalue.ValueAt(remembered, []string{skippedKey, fact}) != nil {
		changes = append(changes, Change{Fact: fact, Skip: true})
	}
	return changes
}
