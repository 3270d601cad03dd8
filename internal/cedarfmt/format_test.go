package cedarfmt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func format(t rapid.TB, text string) string {
	t.Helper()
	got, problems := Format(&source.File{Name: "p.cedar", Text: text})
	if len(problems) > 0 {
		t.Fatalf("%v in\n%s", problems, text)
	}
	return got
}

const laidOut = `// The head of the file.

// About the first.
@id("first") // why
@confirm
forbid (principal, action in [Action::"a", Action::"b"], resource is Tool in ToolGroup::"g")
when { !(context.a - -1 < 2 * -context["b c"]) && {x: [], "y": {}}.x.isEmpty() && context has a.b }
unless { if context.a like "*//*" then (true) else [1].contains(1) }; // the end

permit (
  principal == Agent::"an-agent-with-a-long-name",
  action == Action::"invokeTool",
  resource == Tool::"a_tool_with_a_long_name"
)
when {
  // The usual case.
  context.first_of_the_long_names == "some long text to fill the line" &&
    context.second_of_the_long_names == "more long text to fill the line" ||
  context.tags.containsAny([
    "a", // one
    "b"
    // no more
  ])
}
unless {
  if context.first_of_the_long_names == "some long text to fill the line"
  then context.second_of_the_long_names == "more long text to fill the line"
  else false
};

// The foot.
`

func TestLayout(t *testing.T) {
	squeezed := regexp.MustCompile(`(?m)^ +`).ReplaceAllString(strings.NewReplacer("\nwhen ", "when", ", ", ",", " == ", "==", "\n\n", "\n\n\n", "&&\n", "&&").Replace(laidOut), "")
	for _, text := range []string{laidOut, squeezed, "\n\n" + laidOut + "\n \n"} {
		if got := format(t, text); got != laidOut {
			t.Errorf("got\n%s\nfrom\n%s", got, text)
		}
	}
	for text, want := range map[string]string{"": "", " \n\n": "", " // a": "// a\n", "permit(principal,action,resource);": "permit (principal, action, resource);\n"} {
		if got := format(t, text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

// grammar writes tokens with spaces between them. The first choice of each rule ends soonest.
var grammar = map[string][]string{
	"POLICY":     {"NOTES permit ( SCOPE ) CONDITIONS ;", "NOTES forbid ( SCOPE ) CONDITIONS ;"},
	"NOTES":      {"", `@ id ( TEXT )`, `@ confirm`, `@ when ( TEXT ) @ if`},
	"SCOPE":      {"principal , action , resource", `principal == A :: B :: TEXT , action in [ Action :: TEXT , Action :: TEXT ] , resource is T in G :: TEXT`},
	"CONDITIONS": {"when { EXPR }", "", "unless { EXPR } CONDITIONS"},
	"EXPR":       {"TEST", "TEST && TEST || TEST && TEST", "if EXPR then EXPR else EXPR", "TEST || TEST", "TEST && TEST && TEST"},
	"TEST":       {"VALUE", "VALUE == VALUE", "VALUE - VALUE * - ( VALUE ) < VALUE", "! ! VALUE", "VALUE has a . b", "VALUE like TEXT", "VALUE in VALUE", "VALUE is T in VALUE", "- 1 - - - 2 >= - 3"},
	"VALUE": {
		"context . a_rather_long_name", "TEXT", "1", "true", "( EXPR )", "[ ]", "[ EXPR , EXPR ]", "[ EXPR , ]", "{ }", `{ a : EXPR , "b" : EXPR }`,
		`VALUE [ TEXT ]`, "VALUE . containsAny ( [ EXPR , EXPR ] )", "VALUE . isEmpty ( )", "decimal ( TEXT )", "principal . when . permit",
	},
	"TEXT": {`""`, `"a//b;}"`, `"\"\\"`, `"订单"`, `"` + strings.Repeat("long", 20) + `"`},
}

func expand(t *rapid.T, text string, depth int) (words []string) {
	for word := range strings.FieldsSeq(text) {
		if choices := grammar[word]; choices == nil {
			words = append(words, word)
		} else if depth > 8 {
			words = append(words, expand(t, choices[0], depth)...)
		} else {
			words = append(words, expand(t, rapid.SampledFrom(choices).Draw(t, word), depth+1)...)
		}
	}
	return words
}

// meaning is what cedar-go's own parser makes of a text.
func meaning(t *rapid.T, text string) (all []string) {
	list, err := cedar.NewPolicyListFromBytes("", []byte(strings.ReplaceAll(text, "\r", "\n")))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	for _, p := range list {
		tree, _ := p.MarshalJSON()
		all = append(all, string(tree))
	}
	return all
}

func TestFormattingKeepsMeaningAndCommentsAndIsIdempotent(t *testing.T) {
	testenv.Seed(t, 400)
	comment := regexp.MustCompile(`// #\d+ "[{;]`)
	rapid.Check(t, func(t *rapid.T) {
		gaps := []string{" ", "\n", "\t ", "\n\n\n", "// #%d \"{\n", " // #%d \"; \r", "\n\n  // #%d \"{\n\n"}
		gaps = append(slices.Repeat(gaps[:1], rapid.SampledFrom([]int{0, 30, 300}).Draw(t, "spaces")), gaps...)
		text := ""
		for i, word := range expand(t, rapid.SampledFrom([]string{"POLICY", "POLICY POLICY"}).Draw(t, "file"), 0) {
			text += word + strings.ReplaceAll(gaps[rapid.Uint32().Draw(t, "gap")*2654435761>>8%uint32(len(gaps))], "%d", fmt.Sprint(i))
		}
		once := format(t, text)
		if !slices.Equal(meaning(t, text), meaning(t, once)) {
			t.Fatalf("the meaning changed:\n%s\nbecame\n%s", text, once)
		}
		if !slices.Equal(comment.FindAllString(text, -1), comment.FindAllString(once, -1)) {
			t.Fatalf("the comments changed:\n%s\nbecame\n%s", text, once)
		}
		if twice := format(t, once); twice != once {
			t.Fatalf("once:\n%s\ntwice:\n%s", once, twice)
		}
	})
}
