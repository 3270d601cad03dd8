package jsonvalue

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// Fields reads objects into a struct whose exported fields all have a json tag. It does what
// json.Unmarshal does, and is quicker for strings, whole numbers and Raw.
type Fields[T any] struct{ index map[string]int }

// FieldsOf looks at the struct once.
func FieldsOf[T any]() Fields[T] {
	index := map[string]int{}
	for field := range reflect.TypeFor[T]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() {
			index[name] = field.Index[0]
		}
	}
	return Fields[T]{index}
}

// Unmarshal replaces into with the object, which shares the text's memory. The
// options apply to text that Parse would refuse.
func (f Fields[T]) Unmarshal(text []byte, into *T, options ...json.Options) error {
	var zero T
	*into = zero
	s, target := scanner{text: borrow(text)}, reflect.ValueOf(into).Elem()
	read := func(name string) bool {
		if at, known := f.index[name]; known {
			return s.fill(target.Field(at), text)
		}
		return s.skip()
	}
	if s.peek() == '{' && s.members(read) && s.ended() {
		return nil
	}
	*into = zero
	return json.Unmarshal(text, into, options...)
}

var rawType = reflect.TypeFor[Raw]()

func (s *scanner) fill(field reflect.Value, whole []byte) bool {
	if s.peek() == '"' && field.Kind() == reflect.String {
		text, ok := s.string()
		field.SetString(text)
		return ok
	}
	start := s.at
	if !s.skip() {
		return false
	}
	value := whole[start:s.at:s.at]
	if field.Type() == rawType {
		field.SetBytes(value)
		return true
	}
	// A longer number may be past a limit that its type checks.
	const shortNumber = 14
	if field.CanInt() && len(value) <= shortNumber {
		if number, err := strconv.ParseInt(borrow(value), 10, 64); err == nil && !field.OverflowInt(number) {
			field.SetInt(number)
			return true
		}
	}
	return json.Unmarshal(value, field.Addr().Interface()) == nil
}
