package contract

import "github.com/dogwood-cli/dogwood/internal/expr"

// Origins returns where the entry gets what a reference reads; nothing if it reads
// another fact, or only whether this one is set. For a test of a field's presence,
// it is the object that has the field. Masks apply at these places.
func (m *Memory) Origins(read expr.Reference) []expr.Origin {
	if m.Value == nil || !read.ReadsFact(m.Fact) {
		return nil
	}
	outer := 1 // The fact's name, and then its key, lead to the stored value.
	if m.Key != nil {
		outer++
	}
	if len(read.Steps) < outer && read.Use != expr.UseValue || len(read.Steps) == outer && read.Use == expr.UsePresence {
		return nil
	}
	found := m.Value.Origins(read.Steps[min(outer, len(read.Steps)):])
	for i, from := range found {
		// A masked field is still there, so only a mask further out hides that it is.
		if read.Use == expr.UsePresence && from.Copied && len(from.Steps) > 0 {
			found[i].Steps = from.Steps[:len(from.Steps)-1]
		}
	}
	return found
}

// Conditions returns the places that decide whether the entry is stored, and under which key.
func (m *Memory) Conditions() (found []expr.Origin) {
	for _, e := range []*expr.Expr{m.When, m.Key} {
		if e != nil {
			found = append(found, e.Origins(nil)...)
		}
	}
	return found
}
