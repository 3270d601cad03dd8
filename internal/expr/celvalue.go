package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// argumentNumber is a number in the arguments, typed by the schema. If CEL
// cannot hold it, err says so, and only an expression that reads it fails.
type argumentNumber struct {
	written jsonvalue.Number
	value   ref.Val
	err     error
}

// typeNumbers wraps a number in an argumentNumber if its schema gives it a different CEL value than storedNumber
// would. It copies only the lists and objects that hold such a number.
func typeNumbers(value any, shape *schema.Shape, path []string) (typed any, changed bool) {
	switch value := value.(type) {
	case jsonvalue.Number:
		read := celNumber(value, shape)
		if read != nil && read == storedNumber(value) {
			break
		}
		number := &argumentNumber{written: value, value: read}
		if number.value == nil {
			want := "a number with at most 15 significant digits"
			if shape.Only(jsonvalue.IntegerType) {
				want = "a whole number with at most 18 digits"
			}
			number.err = schema.SetTo(path, want)
		}
		return number, true
	case []any:
		list := value
		for i, item := range value {
			if item, differs := typeNumbers(item, shape.Item(), append(path, strconv.Itoa(i))); differs {
				if !changed {
					list, changed = slices.Clone(value), true
				}
				list[i] = item
			}
		}
		return list, changed
	case jsonvalue.Object:
		object := value
		for name, item := range value {
			if item, differs := typeNumbers(item, shape.Property(name), append(path, name)); differs {
				if !changed {
					object, changed = maps.Clone(value), true
				}
				object[name] = item
			}
		}
		return object, changed
	}
	return value, false
}

// celNumber returns nil for a number that CEL cannot hold exactly.
func celNumber(n jsonvalue.Number, shape *schema.Shape) ref.Val {
	if whole, ok := jsonvalue.Int(n); ok && !shape.Double() {
		return types.Int(whole)
	}
	if double, ok := jsonvalue.Float(n); ok && !shape.Only(jsonvalue.IntegerType) {
		return types.Double(double)
	}
	return nil
}

// storedNumber reads a number in a result, a fact or a var. One that is written with a
// point is a double, so that a price of 21.0 is halved as one of 21.5 is.
func storedNumber(n jsonvalue.Number) ref.Val {
	if strings.Contains(string(n), ".") {
		if double, ok := jsonvalue.Float(n); ok {
			return types.Double(double)
		}
	}
	return celNumber(n, nil)
}

// celObject is a JSON object in CEL. It can be converted back to JSON without reading its values. It holds only a
// pointer so that it is hashable: cel-go hashes a value to look for it in a literal list.
type celObject struct{ traits.Mapper }

func (o celObject) object() jsonvalue.Object { return o.Value().(jsonvalue.Object) }

// keyText converts a number or a boolean that is used as a key to text, since keys are stored as text.
func keyText(key ref.Val) ref.Val {
	switch key.(type) {
	case types.Int, types.Uint, types.Double, types.Bool:
		if value, err := fromCEL(key, true, 0); err == nil {
			return types.String(jsonvalue.Canonical(value))
		}
	}
	return key
}

func (o celObject) Find(key ref.Val) (ref.Val, bool) { return o.Mapper.Find(keyText(key)) }

func (o celObject) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o celObject) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return o.Mapper.Get(key)
}

func (o celObject) IsZeroValue() bool { return len(o.object()) == 0 }

var errInexact = errors.New("it reads a number that has too many digits to be held exactly")

// NativeToValue implements types.Adapter. Values are converted as they are read.
func (s *Scope) NativeToValue(value any) ref.Val {
	var fault error
	switch value := value.(type) {
	case string:
		return types.String(value)
	case jsonvalue.Object:
		return celObject{types.NewStringInterfaceMap(s, value)}
	case []any:
		return types.NewDynamicList(s, value)
	case jsonvalue.Number:
		if number := storedNumber(value); number != nil {
			return number
		}
		fault = errInexact
	case *argumentNumber:
		if value.err == nil {
			return value.value
		}
		fault = value.err
	case jsonvalue.Unknown:
		fault = value
	case ref.Val:
		return value
	case Lookup:
		return celLookup{s, value}
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	if s.fault == nil {
		s.fault = fault
	}
	return types.WrapErr(fault)
}

// fromCEL converts a value to JSON. With shared, objects are not copied.
func fromCEL(value ref.Val, shared bool, depth int) (any, error) {
	if depth > jsonvalue.MaxDepth {
		return nil, jsonvalue.ErrTooDeep
	}
	switch value := value.(type) {
	case maskedPart:
		return jsonvalue.Masked, nil
	case types.Null:
		return nil, nil
	case types.Bool:
		return bool(value), nil
	case types.String:
		return string(value), nil
	case types.Int:
		return jsonvalue.FromInt(int64(value)), nil
	case types.Uint:
		return jsonvalue.Number(strconv.FormatUint(uint64(value), 10)), nil
	case types.Double:
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			return nil, errors.New("it gives a number that is not finite")
		}
		text := strconv.FormatFloat(float64(value), 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0" // so that it is still a double when it is read back
		}
		return jsonvalue.Number(text), nil
	case types.Timestamp:
		return value.UTC().Format(time.RFC3339Nano), nil
	case types.Duration:
		return value.String(), nil
	case *types.Optional:
		if !value.HasValue() {
			return nil, nil
		}
		return fromCEL(value.GetValue(), shared, depth)
	case *types.Err:
		return nil, value
	case celLookup:
		return toJSONValue(value.Lookup), nil
	case celObject:
		if shared {
			return value.object(), nil
		}
		return toJSONValue(value.object()), nil
	case traits.Mapper:
		return objectFromCEL(value, shared, depth)
	case traits.Lister:
		list := []any{}
		for items := value.Iterator(); items.HasNext() == types.True; {
			item, err := fromCEL(items.Next(), shared, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return nil, fmt.Errorf("it gives %s, which JSON cannot hold", value.Type().TypeName())
}

func objectFromCEL(value traits.Mapper, shared bool, depth int) (any, error) {
	object := jsonvalue.Object{}
	for keys := value.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		item, err := fromCEL(value.Get(key), shared, depth+1)
		if err != nil {
			return nil, err
		}
		object[fmt.Sprint(key.Value())] = item
	}
	return object, nil
}

// toJSONValue copies a value from a scope, and replaces the scope's own types with JSON values.
func toJSONValue(value any) any {
	return jsonvalue.Map(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case *argumentNumber:
			return leaf.written
		case Lookup:
			return toJSONValue(leaf.All())
		}
		return leaf
	})
}
