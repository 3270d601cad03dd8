package session

import (
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// facts is a session's facts as expressions read them.
type facts struct {
	table  *table
	keyed  []string // the facts that have keys; each starts as an empty map
	owner  string
	masked bool

	readHidden bool
	reads      []Ref
}

func (f *facts) Masked() expr.Lookup {
	return &facts{table: f.table, keyed: f.keyed, owner: f.owner, masked: true}
}
func (f *facts) ReadHidden() bool { return f.readHidden }

// note records a read of a fact, with its unmasked key. After a few reads, each further one counts
// as a read of the whole fact.
func (f *facts) note(name, key string) {
	const mostKeys = 16
	if len(f.reads) >= mostKeys {
		key = ""
	}
	if ref := (Ref{graph.Facts, name, key}); !slices.Contains(f.reads, ref) {
		f.reads = append(f.reads, ref)
	}
}

func (f *facts) valueOf(entry Entry) any {
	if entry.owner != "" && entry.owner != f.owner {
		return jsonvalue.OtherTrace
	}
	if entry.Shown != nil {
		if f.readHidden = true; f.masked {
			return entry.Shown
		}
	}
	return entry.Value
}

func (f *facts) Get(name string) any {
	if slices.Contains(f.keyed, name) {
		return keyedFact{f, name}
	}
	f.note(name, "")
	entry, _ := f.table.get(name, whole)
	return f.valueOf(entry)
}

func (f *facts) All() any {
	f.note(expr.AnyIndex, "")
	all := jsonvalue.Object{}
	for _, name := range append(f.table.names(0), f.keyed...) {
		if value := f.Get(name); value != nil {
			all[name] = value
		}
	}
	return objectOrUnknown(all)
}

// objectOrUnknown returns the object, or an unknown if it is uncertain whether one of its entries exists. A
// masked entry certainly exists.
func objectOrUnknown(object jsonvalue.Object) any {
	var why jsonvalue.Unknown
	for _, value := range object {
		if unknown, ok := value.(jsonvalue.Unknown); ok && unknown != jsonvalue.Masked {
			why = max(why, unknown)
		}
	}
	if why != "" {
		return why
	}
	return object
}

type keyedFact struct {
	facts *facts
	name  string
}

func (k keyedFact) Get(key string) any {
	k.facts.note(k.name, key)
	entry, isWhole := k.facts.table.get(k.name, keyed(key))
	value := k.facts.valueOf(entry)
	if _, unknown := value.(jsonvalue.Unknown); unknown || !isWhole {
		return value
	}
	object, _ := value.(jsonvalue.Object)
	return object[key]
}

func (k keyedFact) All() any {
	k.facts.note(k.name, "")
	entries, all := k.facts.table.entries(k.name, 0), jsonvalue.Object{}
	switch rest := k.facts.valueOf(entries[whole]).(type) {
	case jsonvalue.Unknown:
		return rest
	case jsonvalue.Object:
		maps.Copy(all, rest)
	}
	delete(entries, whole)
	for key, entry := range entries {
		if key = key[len(keyed("")):]; entry.HiddenKey && k.facts.masked {
			key = output.Mask
		}
		if all[key] = k.facts.valueOf(entry); all[key] == nil {
			delete(all, key)
		}
	}
	return objectOrUnknown(all)
}
