package runtime

import (
	"errors"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Remember computes what a call that succeeded does to the session's facts.
// The result is the masked one, or jsonvalue.Unknown.
func (d *Decision) Remember(result any, session *Session) []expr.FactChange {
	if len(d.Tool.Remember) == 0 {
		return nil
	}
	scope := d.scope.With(d.maskedArguments(), session.Facts)
	scope.Result, scope.Called, scope.Masked = result, session.Called(), true
	changes := make([]expr.FactChange, len(d.Tool.Remember))
	for i, memory := range d.Tool.Remember {
		changes[i] = memory.Change(scope)
	}
	return changes
}

// Keys of a record's `remembered` that are not facts; no fact's name has a $.
const (
	skippedKey = "$skipped" // facts whose `when` was false
	brokenKey  = "$broken"  // for each fact, the entries that could not be computed
)

// EncodeRemembered writes changes as a record's `remembered`.
func EncodeRemembered(changes []expr.FactChange) jsonvalue.Raw {
	if len(changes) == 0 {
		return nil
	}
	all := jsonvalue.Object{}
	within := func(name string) jsonvalue.Object {
		if _, ok := all[name].(jsonvalue.Object); !ok {
			all[name] = jsonvalue.Object{}
		}
		return all[name].(jsonvalue.Object)
	}
	for _, change := range changes {
		switch {
		case change.Skip:
			within(skippedKey)[change.Fact] = true
		case change.Broken != nil:
			key := expr.WholeFact
			if change.Keyed {
				key = change.Key
			}
			keys, _ := within(brokenKey)[change.Fact].([]any)
			within(brokenKey)[change.Fact] = append(keys, key)
		case change.Keyed:
			within(change.Fact)[change.Key] = change.Value
		default:
			all[change.Fact] = change.Value
		}
	}
	return jsonvalue.Encode(all)
}

var errRecordedBroken = errors.New("it could not be computed when the call was made")

// DecodeRemembered returns what a record's `remembered` says of one fact; nothing
// if it does not mention the fact.
func DecodeRemembered(remembered jsonvalue.Object, fact string, keyed bool) []expr.FactChange {
	var changes []expr.FactChange
	value, stored := remembered[fact]
	if entries, ok := value.(jsonvalue.Object); ok && keyed {
		for _, key := range jsonvalue.Keys(entries) {
			changes = append(changes, expr.FactChange{Fact: fact, Keyed: true, Key: key, Value: entries[key]})
		}
	} else if stored && !keyed {
		changes = append(changes, expr.FactChange{Fact: fact, Value: value})
	}
	broken, _ := jsonvalue.ValueAt(remembered, []string{brokenKey, fact}).([]any)
	for _, item := range broken {
		key, _ := item.(string)
		changes = append(changes, expr.FactChange{Fact: fact, Keyed: key != expr.WholeFact, Key: key, Broken: errRecordedBroken})
	}
	if jsonvalue.ValueAt(remembered, []string{skippedKey, fact}) != nil {
		changes = append(changes, expr.FactChange{Fact: fact, Skip: true})
	}
	return changes
}
