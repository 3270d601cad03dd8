package source

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestAListReadInPiecesIsTheListReadWhole(t *testing.T) {
	testenv.Seed(t, 2000)
	// Each @ stands for the list's indent.
	heads := []string{"tests:\n", "tests:\n", "a: 1\ntests: # all\n\n", "tests: |\n", "tests: \"\n", "tests: [\n", "a: &x 1\ntests:\n", "a:\n- 1\n---\ntests:\n", "", "tests:\n@-\n"}
	items := []string{
		"@- a\n", "@- 007\n", "@- {a: 1, b: }\n", "@- k: v\n@  empty:\n", "@- - 1\n@  - 2\n", "@- |+\n@  - text\n\n", "@- one\n@  two\n", "@- \n", "@-\n", "\n", "# note\n", "@- é: 中\n",
	}
	odd := []string{"@- \"open\n", "@- close\"\n", "@- [1,\n", "@- 2]\n", "@- &x {a: 2}\n", "@- *x\n", "@- {a}\n", "@- {a: 1, a: 2}\n", " b\n", "@- a\rb\n", "@- a\u2028\n", "---\n", "other:\n"}
	tails := []string{"", "", "proofs:\n- p\n", "@- last", "z: *x\n", "\"\n", "]\n", "tests: 1\n", "...\n"}
	cut := 0
	rapid.Check(t, func(t *rapid.T) {
		item := rapid.OneOf(rapid.SampledFrom(items), rapid.SampledFrom(items), rapid.SampledFrom(items), rapid.SampledFrom(odd))
		text := rapid.SampledFrom(heads).Draw(t, "head") + strings.Join(rapid.SliceOfN(item, 2, 7).Draw(t, "items"), "") + rapid.SampledFrom(tails).Draw(t, "tail")
		file := &File{Text: strings.ReplaceAll(text, "@", rapid.SampledFrom([]string{"", "  "}).Draw(t, "indent"))}
		got, ok := parseInPieces(file, true, rapid.IntRange(1, 12).Draw(t, "size"))
		if !ok {
			return
		}
		cut++
		if want, problems := newYAMLConverter(file, true).documents(file.Text, 0); problems != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q reads otherwise in pieces; whole, its problems are %v", file.Text, problems)
		}
	})
	if cut < 100 {
		t.Errorf("only %d files were read in pieces", cut)
	}
}
