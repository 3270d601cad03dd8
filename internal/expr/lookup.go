package expr

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Lookup is an object that is read one entry at a time, so that reading one fact
// does not cost as much as reading them all. An entry may be another Lookup.
type Lookup interface {
	// Get returns an entry; nil if there is none.
	Get(key string) any
	// All returns a jsonvalue.Object, or a jsonvalue.Unknown if its keys are not known.
	All() any
}

// celLookup is a Lookup in CEL.
type celLookup struct {
	scope *Scope
	Lookup
}

func (l celLookup) all() traits.Mapper {
	if object, ok := l.scope.NativeToValue(l.All()).(traits.Mapper); ok {
		return object
	}
	return types.NewStringInterfaceMap(l.scope, nil) // The scope holds the fault.
}

func (l celLookup) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := keyText(key).(types.String); ok {
		if value := l.Lookup.Get(string(name)); value != nil {
			return l.scope.NativeToValue(value), true
		}
	}
	return nil, false
}

func (l celLookup) Get(key ref.Val) ref.Val {
	if value, found := l.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (l celLookup) Contains(key ref.Val) ref.Val {
	_, found := l.Find(key)
	return types.Bool(found)
}

func (l celLookup) Equal(other ref.Val) ref.Val {
	if other == types.NullValue { // has() compares with null, and must not read every entry.
		return types.False
	}
	return l.all().Equal(other)
}

func (l celLookup) ConvertToNative(to reflect.Type) (any, error) { return l.all().ConvertToNative(to) }
func (l celLookup) ConvertToType(to ref.Type) ref.Val            { return l.all().ConvertToType(to) }
func (l celLookup) Iterator() traits.Iterator                    { return l.all().Iterator() }
func (l celLookup) IsZeroValue() bool                            { return l.Size() == types.IntZero }
func (l celLookup) Size() ref.Val                                { return l.all().Size() }
func (l celLookup) Type() ref.Type                               { return types.MapType }
func (l celLookup) Value() any                                   { return l.all().Value() }
