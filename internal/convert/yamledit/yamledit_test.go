package yamledit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func parse(tb testing.TB, text string) *source.Node {
	tb.Helper()
	documents, problems := source.ParseYAML(&source.File{Name: "in.yaml", Text: text})
	if len(documents) != 1 {
		tb.Fatalf("%d documents in\n%s\n%v", len(documents), text, problems)
	}
	return documents[0]
}

func TestYAMLReadsAsIfAPersonWroteIt(t *testing.T) {
	const want = `name: get-order
version: 1.0.0
description: >-
  Looks up one order by its number, and says where it is: use it before any change. Do not use it to
  search for orders.
steps: |
  1. First.
     Indented.
untidy:
  "This line ends in a space, which a block would hide and an editor would trim, so it is quoted. \n\
  \ And this one starts with one."
hidden: "zero\u200bwidth"
input_schema:
  type: object
  properties:
    id: {type: string, pattern: '^\d{4}$', description: 订单号}
    gift: {enum: ["yes", "1.10", "2026-01-31", "", null, 12345678901234567890]}
    note:
      type: string
      description: Short, but with a comma.
  anyOf: [{required: [id]}, {required: [gift]}]
`
	if got := Document(parse(t, want)); got != want {
		t.Errorf("got\n%s", got)
	}
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		" ", " ", "  ", "\n", "\n", "\n\n", "\t", "\r", "word", "word", strings.Repeat("many words ", 9) + "end", strings.Repeat("长", 120), strings.Repeat("k", 1100),
		":", ": ", "#", " #", "-", "- ", "---", "...", "?", "'", `"`, `\`, ",", "[", "]", "{", "}", "*", "&", "!", "|", ">", "%", "@", "<<", "~",
		"null", "true", "No", "1", "0x1F", ".5", "e3", ".inf", "+", "\u0085", "\u2028", "\uFEFF", "\u00a0", "\x00", "\x7f", "😀", "\uFFFD", "properties",
	})
	return strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
})

func drawNode(t *rapid.T, depth int) *source.Node {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0:
		return rapid.SampledFrom([]*source.Node{{}, {Kind: source.Bool, Text: "true"}, {Kind: source.Number, Text: "-1.10e+3"}}).Draw(t, "scalar")
	case kind <= 3 || depth == 3:
		return source.NewText(awkwardText.Draw(t, "text"))
	case kind == 4:
		list := source.NewList()
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			list.Items = append(list.Items, drawNode(t, depth+1))
		}
		return list
	}
	return drawMap(t, depth+1)
}

func drawMap(t *rapid.T, depth int) *source.Node {
	n := source.NewMap()
	for range rapid.IntRange(0, 3).Draw(t, "fields") {
		n = n.With(rapid.OneOf(rapid.SampledFrom([]string{"a", "b"}), awkwardText).Draw(t, "key"), drawNode(t, depth))
	}
	return n
}

func TestYAMLReadsBackAsTheSameValue(t *testing.T) {
	testenv.Seed(t, 3000)
	rapid.Check(t, func(t *rapid.T) {
		want := drawMap(t, 0).With("last", drawNode(t, 0))
		text := Document(want)
		if got, ok := ParseOne(text); !ok || string(got.JSON()) != string(want.JSON()) {
			t.Fatalf("wrote\n%s\nfor %s\nand read %s", text, want.JSON(), got.JSON())
		}
	})
}

func TestAnyWrittenYAMLCanBePatched(t *testing.T) {
	testenv.Seed(t, 1500)
	rapid.Check(t, func(t *rapid.T) {
		text, want := "# kept\n"+Document(drawMap(t, 0).With("z", source.NewText("z"))), drawMap(t, 0).With("z", drawNode(t, 0))
		if got, ok := Patch(text, want); !ok || !strings.HasPrefix(got, "# kept\n") {
			t.Fatalf("patched\n%s\nto %s\nas\n%s", text, want.JSON(), got)
		}
	})
}

func TestPatchingKeepsLayoutAndComments(t *testing.T) {
	for name, c := range map[string]struct{ text, value, want string }{
		"only changed lines": {
			"# head\na:    'one'   # aligned\nb:\n    # why\n    c: 1 # was one\n    gone: 2 # note\n\n# next\nd: [1,\n  2]\n",
			`{a: one, b: {c: 2, new: x}, d: [1, 2]}`,
			"# head\na:    'one'   # aligned\nb:\n    # why\n    # was one\n    c: 2\n    new: x\n    # note\n\n# next\nd: [1,\n  2]\n"},
		"a # in text is no comment": {"a: |\n  # Title\n  text\nb: 1", `{a: x, b: 1}`, "a: x\nb: 1\n"},
		"a list grows":              {"l:\n- a # first\n# last\nm: 1\n", `{l: [a, b], m: 1}`, "l:\n- a # first\n- b\n# last\nm: 1\n"},
		"a flow document":           {"# c\n{a: 1, b: 2}\n", `{a: 1, b: 3}`, "# c\na: 1\nb: 3\n"},
		"flow over lines":           {"s: {\n  a: 1,\n  b: 2\n}\nt: 1\n", `{s: {a: 3, b: 2}, t: 1}`, "s: {a: 3, b: 2}\nt: 1\n"},
		"an alias is replaced":      {"a: &x {n: 1}\nb: *x # same\n", `{a: {n: 1}, b: {n: 2}}`, "a: &x {n: 1}\n# same\nb: {n: 2}\n"},
		"a shared anchor is not":    {"a: &x\n  n: 1\nb: *x\n", `{a: {n: 2}, b: {n: 1}}`, ""},
	} {
		if got, ok := Patch(c.text, parse(t, c.value)); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: got %v\n%s", name, ok, got)
		}
	}
}
