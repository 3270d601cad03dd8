package source

import (
	"bytes"
	"testing"
)

// A file is refused with a place and a fix, or is JSON that reads back the same.
func FuzzParse(f *testing.F) {
	f.Add("a: &x {p: 0x1F, q: [.5, no, ~]}\nb: {<<: *x, 007: !!str 1}\n---\n- |\n  é\n", false)
	f.Add(`{"a": [1e3, "\u00e9", null]} []`, true)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		documents, problems := read(map[bool]string{false: "f.yaml", true: "f.json"}[isJSON], text)
		for _, problem := range problems {
			if documents != nil || problem.Line < 1 || problem.Column < 1 || problem.Fix == "" {
				t.Fatalf("got %v and %+v", documents, problem)
			}
		}
		for _, document := range documents {
			written := document.JSON()
			if again, problems := ParseJSON(&File{Text: string(written)}); len(again) != 1 || !bytes.Equal(again[0].JSON(), written) {
				t.Fatalf("%s does not read back: %v", written, problems)
			}
		}
	})
}
