package jsonvalue

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// mostFields is how many fields the struct of a Fields may have.
const mostFields = 128

// Fields reads objects into a struct whose exported fields all have a json tag. It does
// what json.Unmarshal does, and is quicker for the types that records are made of.
type Fields[T any] struct{ index map[string]int }

// FieldsOf indexes the struct's fields by their JSON names. Call it once for each type.
func FieldsOf[T any]() Fields[T] {
	index := map[string]int{}
	for field := range reflect.TypeFor[T]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() {
			index[name] = field.Index[0]
		}
	}
	return Fields[T]{index}
}

// Unmarshal overwrites into with the object in text. The result shares the text's memory.
func (f Fields[T]) Unmarshal(text []byte, into *T) error {
	if f.read(scanner{text: borrow(text)}, text, into) {
		return nil
	}
	*into = *new(T)
	return json.Unmarshal(text, into)
}

// Skim is Unmarshal for text that is checked later. It reads what it can, and reports nothing.
func (f Fields[T]) Skim(text []byte, into *T) {
	if !f.read(scanner{text: borrow(text), lenient: true}, text, into) {
		*into = *new(T)
		_ = json.Unmarshal(text, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
}

// read is the fast path. It reports false for any text that must be left to encoding/json.
func (f Fields[T]) read(s scanner, text []byte, into *T) bool {
	*into = *new(T)
	target := reflect.ValueOf(into).Elem()
	var filled [mostFields]bool
	others := make([]string, 0, 16)
	return s.peek() == '{' && s.each('}', func() bool {
		name, ok := s.name()
		at, known := f.index[name]
		switch {
		case !ok || known && filled[at]:
			return false
		case known:
			filled[at] = true
			return s.fill(target.Field(at), text)
		case s.lenient:
			return s.skip()
		case len(others) == cap(others) || slices.Contains(others, name):
			return false
		}
		others = append(others, name)
		return s.skip()
	}) && s.ended()
}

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
	value, pointer := whole[start:s.at:s.at], field.Addr().Interface()
	return fillInt(field, borrow(value)) || fillCommon(pointer, value) || json.Unmarshal(value, pointer) == nil
}

func fillInt(field reflect.Value, value string) bool {
	// A longer number may be past a limit that its type checks.
	const shortNumber = 14
	if !field.CanInt() || len(value) > shortNumber {
		return false
	}
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil || field.OverflowInt(number) {
		return false
	}
	field.SetInt(number)
	return true
}

// fillCommon decodes valid JSON into one of the common field types. If it reports false, it has changed nothing.
func fillCommon(pointer any, value Raw) (ok bool) {
	s := scanner{text: borrow(value)}
	switch pointer := pointer.(type) {
	case *Raw:
		*pointer, ok = value, true
	case **bool:
		if ok = s.text == "true" || s.text == "false"; ok {
			*pointer = new(s.text == "true")
		}
	case *float64:
		number, err := strconv.ParseFloat(s.text, 64)
		if ok = err == nil; ok {
			*pointer = number
		}
	case *[]string:
		list := []string{}
		if ok = s.peek() == '[' && s.each(']', func() bool {
			text, isText := s.nextString()
			list = append(list, text)
			return isText
		}); ok {
			*pointer = list
		}
	case *map[string]string:
		object := map[string]string{}
		if ok = s.peek() == '{' && s.each('}', func() (isText bool) {
			name, _ := s.name()
			object[name], isText = s.nextString()
			return isText
		}); ok {
			*pointer = object
		}
	}
	return ok
}
