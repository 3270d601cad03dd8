package upstream

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// maxForm bounds a form or a query. Each item of a list repeats its name, so a
// small call could otherwise fill the memory.
const maxForm = 16 << 20

// form builds URL-encoded text. url.Values is not used, because it would sort a[10] before a[2].
type form struct {
	text     []byte
	brackets bool
	commas   bool       // commas separate items, and are not escaped
	names    int        // the total length of all names generated, including those that get no value
	fixed    url.Values // the parameters of a query that no argument may replace
}

// addAll adds the fields in the order of their names.
func (f *form) addAll(fields jsonvalue.Object) error {
	return cmp.Or(f.addFields("", fields), checkNames(fields))
}

// checkNames refuses a field a[b] next to a field a, because a server that parses brackets would merge it into a.
func checkNames(fields jsonvalue.Object) error {
	for _, name := range jsonvalue.Keys(fields) {
		if whole, _, isPart := strings.Cut(name, "["); isPart && fields[whole] != nil {
			return partOf(whole)
		}
	}
	return nil
}

func partOf(name string) error {
	return unsendable(runtime.ParamInvalid, "Put all of %.100s in that one argument, and use no name that starts with %.100s[.", name, name)
}

func (f *form) addFields(parent string, fields jsonvalue.Object) error {
	for _, key := range jsonvalue.Keys(fields) {
		// The server would read such a key as a path to a field that was not checked.
		if f.brackets && (key == "" || strings.ContainsAny(key, "[]")) {
			argument, _, _ := strings.Cut(parent, "[")
			return unsendable(runtime.ParamInvalid, "Use no key in %s that is empty, or holds [ or ].", cmp.Or(argument, "the arguments"))
		}
		name := key
		if parent != "" {
			name = parent + "[" + key + "]"
		}
		if err := f.add(name, fields[key]); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) add(name string, value any) error {
	if f.names += len(name); f.names > maxForm {
		return formTooLarge()
	}
	if object, isObject := value.(jsonvalue.Object); isObject && f.brackets {
		return f.addFields(name, object)
	}
	items, isList := value.([]any)
	if !isList {
		return f.write(name, value)
	}
	for i, item := range items {
		var err error
		if f.brackets {
			err = f.add(name+"["+strconv.Itoa(i)+"]", item)
		} else {
			err = f.write(name, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write leaves null out, and writes a list or an object as JSON.
func (f *form) write(name string, value any) error {
	for fixed := range f.fixed {
		// To a server that reads brackets, a[b] is a part of a.
		if fixed == name || strings.HasPrefix(fixed, name+"[") || strings.HasPrefix(name, fixed+"[") {
			return unsendable(runtime.ParamInvalid, "Leave out %.100s, which the tool's settings fix.", name)
		}
	}
	if value == nil {
		return nil
	}
	text, isScalar := scalarText(value)
	if !isScalar {
		text = string(jsonvalue.Encode(value))
	}
	if text = url.QueryEscape(text); f.commas {
		text = strings.ReplaceAll(text, "%2C", ",")
	}
	if len(f.text) > 0 {
		f.text = append(f.text, '&')
	}
	if f.text = append(f.text, url.QueryEscape(name)+"="+text...); len(f.text) > maxForm {
		return formTooLarge()
	}
	return nil
}

func formTooLarge() error {
	return unsendable(runtime.ParamInvalid, "Send less: as URL-encoded fields, the arguments are past the limit of 16 MiB.")
}
