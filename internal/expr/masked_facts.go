package expr

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// ErrReadsMask fails an expression that reads a mask in place of a value:
// `!(args.to in facts.optouts)` would hold for everyone whose address was masked.
var ErrReadsMask = errors.New("it reads a value that was masked before it could be remembered; read another field, or mask less of that tool's call")

// watcher adapts values that have been through the masks, and counts those that
// an expression reads. It goes by their text, which is all that replay has.
type watcher struct{ *Scope }

func (w watcher) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case string:
		if output.HoldsWholeMask(value) {
			w.masksRead++
		}
	case jsonvalue.Object:
		return watchedObject{celObject{Mapper: types.NewStringInterfaceMap(w, value), object: value}, w.Scope}
	case []any:
		// Some of CEL's functions read a list without its adapter, so its own texts count at once.
		for _, item := range value {
			if text, isText := item.(string); isText && output.HoldsWholeMask(text) {
				w.masksRead++
			}
		}
		return types.NewDynamicList(itemWatcher(w), value)
	}
	return w.Scope.NativeToValue(value)
}

// itemWatcher adapts the items of a list whose texts have been counted.
type itemWatcher watcher

func (w itemWatcher) NativeToValue(value any) ref.Val {
	if text, isText := value.(string); isText {
		return types.String(text)
	}
	return watcher(w).NativeToValue(value)
}

// watchedObject also counts masked keys, and leaves out the values that are only tested for.
type watchedObject struct {
	celObject
	scope *Scope
}

func (o watchedObject) Find(key ref.Val) (ref.Val, bool) {
	before := o.scope.masksRead
	value, found := o.celObject.Find(key)
	name, _ := key.(types.String)
	if found && o.scope.masksRead > before && o.needsNoCount(string(name)) {
		o.scope.masksRead = before
	} else if !found && !o.scope.running.Spells(string(name)) {
		o.countKeys()
	}
	return value, found
}

// needsNoCount reports whether a field is only tested for, or has been counted
// already for its one use: has(a.b) ? a.b : "" finds it three times.
func (o watchedObject) needsNoCount(field string) bool {
	switch o.scope.running.uses(field) {
	case 0:
		return true
	case 1:
		at := place{reflect.ValueOf(o.object).Pointer(), field}
		counted := o.scope.counted[at]
		if o.scope.counted == nil {
			o.scope.counted = map[place]bool{}
		}
		o.scope.counted[at] = true
		return counted
	}
	return false
}

// place is one field of one object.
type place struct {
	object uintptr
	field  string
}

func (o watchedObject) Equal(other ref.Val) ref.Val {
	if sized, ok := other.(traits.Sizer); ok && sized.Size() == o.Size() {
		o.countKeys()
	}
	return o.Mapper.Equal(other)
}

func (o watchedObject) Contains(key ref.Val) ref.Val {
	before := o.scope.masksRead
	_, found := o.celObject.Find(key)
	if o.scope.masksRead = before; !found {
		o.countKeys()
	}
	return types.Bool(found)
}

func (o watchedObject) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return o.Mapper.Get(key)
}

func (o watchedObject) Iterator() traits.Iterator {
	o.countKeys()
	return o.Mapper.Iterator()
}

func (o watchedObject) countKeys() {
	for key := range o.object {
		if output.HoldsWholeMask(key) {
			o.scope.masksRead++
		}
	}
}

// uses counts the places where the expression asks more of a field than whether it
// is there; -1 if it may reach the field without naming it.
func (p *program) uses(field string) (count int) {
	for _, r := range p.Reads {
		at := slices.Index(r.Steps, field)
		if at < 0 {
			continue
		}
		reaches := func(other Reference) bool {
			return other.Variable == r.Variable && other.Use == UseValue && len(other.Steps) <= at+1 && !slices.Contains(other.Steps, field) &&
				slices.EqualFunc(other.Steps, r.Steps[:len(other.Steps)], func(a, b string) bool { return a == b || a == schema.AnyIndex || b == schema.AnyIndex })
		}
		if slices.ContainsFunc(p.Reads, reaches) {
			return -1
		}
		if at != len(r.Steps)-1 || r.Use != UsePresence {
			count++
		}
	}
	if !p.Spells(field) {
		return -1
	}
	return count
}

// rereads reports whether the expression uses a variable of its own twice, and so
// could both copy and judge a mask that was counted once.
func (p *program) rereads() bool {
	uses := map[string]int{}
	for _, r := range p.Reads {
		if len(r.Steps) > 0 || !r.Local() || strings.HasPrefix(r.Variable, "@") {
			continue
		}
		if uses[r.Variable]++; uses[r.Variable] > 1 {
			return true
		}
	}
	return false
}

// masksIn counts the masks that an expression has copied into its value, one by one.
func masksIn(value ref.Val) (count int) {
	switch value := value.(type) {
	case types.String:
		if output.HoldsWholeMask(string(value)) {
			count++
		}
	case *types.Optional:
		if value.HasValue() {
			count = masksIn(value.GetValue())
		}
	case watchedObject: // It is copied unread.
	case traits.Mapper:
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			count += masksIn(key) + masksIn(value.Get(key))
		}
	case traits.Lister:
		for items := value.Iterator(); items.HasNext() == types.True; {
			count += masksIn(items.Next())
		}
	}
	return count
}
