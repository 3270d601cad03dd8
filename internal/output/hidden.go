package output

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Hidden returns the places in the result's Value that were masked. No place is inside another.
// If an object's key was masked, the place is the object, so that no path contains the secret.
func (v View) Hidden() jsonvalue.Places {
	if v.Document == v.real {
		return nil
	}
	if before, after := v.real.valueJSON(), v.valueJSON(); jsonvalue.Valid(before) && jsonvalue.Valid(after) {
		return appendChanged(nil, make(jsonvalue.Path, 0, 8), borrow(before), borrow(after))
	}
	realValue, err := v.real.Value()
	if err != nil {
		return jsonvalue.Places{{}}
	}
	masked, _ := v.Value() // This cannot fail, because masking adds no number.
	return jsonvalue.Differences(realValue, masked)
}

// valueJSON returns the JSON that Value reads, unless the result is plain text.
func (d *Document) valueJSON() jsonvalue.Raw {
	if text, isText := d.Text(); isText {
		return jsonvalue.Raw(text)
	}
	return d.JSON
}

// appendChanged appends the same places as jsonvalue.Differences would for two valid JSON texts.
// Masking leaves all other bytes unchanged, so only the changed values need to be parsed.
func appendChanged(found jsonvalue.Places, at jsonvalue.Path, before, after string) jsonvalue.Places {
	if before == after {
		return found
	}
	was, is := appendChildren(make([]child, 0, 16), before), appendChildren(make([]child, 0, 16), after)
	if len(was) == 0 || !slices.EqualFunc(was, is, func(a, b child) bool { return a.key == b.key && a.inList == b.inList }) {
		a, _ := jsonvalue.ParseText(before)
		b, _ := jsonvalue.ParseText(after)
		for _, place := range jsonvalue.Differences(a, b) {
			found = append(found, append(slices.Clone(at), place...))
		}
		return found
	}
	start := len(found)
	for i, child := range was {
		found = appendChanged(found, append(at, child.key), child.json, is[i].json)
	}
	if !was[0].inList {
		slices.SortStableFunc(found[start:], func(a, b jsonvalue.Path) int { return cmp.Compare(a[len(at)], b[len(at)]) })
	}
	return found
}

// child is a member of an object or an item of a list.
type child struct {
	key, json string
	inList    bool
}

func appendChildren(children []child, json string) []child {
	r := jsonvalue.NewReader(json)
	for key := range r.Members() {
		children = append(children, child{key: key, json: r.Next().JSON})
	}
	for i := range r.Items() {
		children = append(children, child{key: strconv.Itoa(i), json: r.Next().JSON, inList: true})
	}
	return children
}
