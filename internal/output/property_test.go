package output

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// bury wraps JSON in a few more levels of lists, objects, strings and prose.
func bury(t *rapid.T, text string) string {
	for _, way := range rapid.SliceOfN(rapid.IntRange(0, 4), 0, 4).Draw(t, "ways") {
		text = []string{
			"[1, " + text + "]",
			`{"a": ` + text + "}",
			quote(text),
			quote("Error: " + text),
			`{"content":[{"type":"text","text":` + quote(text) + `}]}`,
		}[way]
	}
	return text
}

func TestMaskedValueAppearsNowhere(t *testing.T) {
	testenv.Seed(t, 1000)
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[G-Z][g-z0-9 "\\秘,]{0,20}[g-z]{7}`).Draw(t, "value")
		field, echo := bury(t, `{"ID_card": `+quote(value)+`}`), bury(t, "{"+quote(value)+": "+quote("no "+value+".")+"}")
		secrets := secretsOf(f, `{"a":`+field+`}`)
		echoed := f.Mask(mustParse(t, echo, "["+echo+"]"), secrets)
		both := `{"a":` + echo + `,"b":` + field + "}"
		args, result := f.Arguments(jsonvalue.Raw(both), nil, nil), mustView(t, f, both)
		all := fmt.Sprintln(args.JSON, args.Hidden, echoed.JSON, echoed.Parts, echoed.Hidden(), echoed.Summary(), result.JSON, result.Hidden(), f.Text(echo, secrets))
		if strings.Contains(all, value[len(value)-7:]) {
			t.Fatalf("%q is in %s", value, all)
		}
	})
}

func TestHiddenPlacesAreWhereTheValuesDiffer(t *testing.T) {
	testenv.Seed(t, 1000)
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	leaves := rapid.SampledFrom([]string{
		`1`, `"plain"`, `[]`, `{}`, `null`, `4111111111111111`, `"card 4111111111111111"`, `{"id_card": {"a": 1}}`, `{"id_card": "***"}`,
		`{"z": "4111111111111111", "10": 1, "9": "4111111111111111"}`, `{"4111111111111111": 1, "id_card": 2}`, `{"id\u005fcard": "x"}`, `1e999999`,
	})
	rapid.Check(t, func(t *rapid.T) {
		var items []string
		for range rapid.IntRange(1, 12).Draw(t, "items") {
			items = append(items, bury(t, leaves.Draw(t, "leaf")))
		}
		view := mustView(t, f, bury(t, " ["+strings.Join(items, ", ")+"] "))
		realValue, err := view.real.Value()
		masked, _ := view.Value()
		want := jsonvalue.Differences(realValue, masked)
		if err != nil && view.Masked() {
			want = jsonvalue.Places{{}}
		}
		if got := view.Hidden(); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			t.Fatalf("got %q, want %q in %s", got, want, view.JSON)
		}
	})
}

func checkMasks(t rapid.TB, result string) {
	f := New(Config{Fields: customerFields, Redact: Patterns})
	f.Arguments(jsonvalue.Raw(result), nil, nil)
	f.Text(result, Secrets{})
	d, err := Parse(jsonvalue.Raw(result), jsonvalue.Raw(result))
	if err != nil {
		return
	}
	once := f.Mask(d, Secrets{})
	once.Summary()
	if twice := f.Mask(mustParse(t, string(once.JSON), string(once.Parts)), Secrets{}); string(twice.JSON) != string(once.JSON) {
		t.Fatalf("once %s\ntwice %s", once.JSON, twice.JSON)
	}
}

func TestMaskingIsIdempotent(t *testing.T) {
	testenv.Seed(t, 2000)
	texts := suspectText()
	rapid.Check(t, func(t *rapid.T) {
		checkMasks(t, bury(t, "{"+quote(texts.Draw(t, "key"))+":"+quote(texts.Draw(t, "value"))+"}"))
	})
}

func TestNoMixOfTableSyntaxBreaksTheMasks(t *testing.T) {
	testenv.Seed(t, 3000)
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	pieces := []string{"('", "['", "'", `"`, "(", ")", "[", "]", ",", ", ", "\n", "\n\n", "\t", "|", "---", "  ", "id_card", "('id_card',", "n,id_card\n", "password", "E1", `\`, Mask}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 24).Draw(t, "pieces"), "")
		view := mustView(t, f, quote(text))
		if _, isText := view.Text(); !isText {
			t.Fatalf("%q gives %s", text, view.JSON)
		}
		view.Passages(view.Document).HeldBy(jsonvalue.Object{"text": text})
	})
}

func FuzzMasks(f *testing.F) {
	f.Add(`{"customer":{"phone":"13812348000"},"a":"{'id_card': 'x'} ４111 1111 1111 1111 \\u0041"}`)
	f.Add(`{"content":[{"type":"text","text":"id_card:\n - a\n<id_card>b"}],"structuredContent":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		checkMasks(t, text)
		checkMasks(t, quote(text))
	})
}

func checkTruncation(t rapid.TB, result string, tokens, rows int) {
	before, err := jsonvalue.Parse([]byte(result))
	if err != nil {
		return
	}
	shown, notice := truncated(t, New(Config{MaxTokens: tokens, MaxRows: rows}), result)
	after, err := jsonvalue.Parse(shown)
	if err != nil || jsonvalue.TypeName(after) != jsonvalue.TypeName(before) {
		t.Fatalf("got %s, %v", shown, err)
	}
	if text, ok := before.(string); ok && holdsJSON(text) && !holdsJSON(after.(string)) {
		t.Fatalf("%s no longer holds JSON", shown)
	}
	if notice == "" && len(shown) < len(result) && strings.Count(string(shown), ellipsis) > strings.Count(result, ellipsis) {
		t.Fatalf("%s was cut without notice", shown)
	}
	// Below this, a number may be too long to fit at all.
	if tokens >= 40 && CountTokens(string(shown)) > tokens {
		if smallest, _ := (allowance{}).apply(section{json: result}); CountTokens(smallest.json) <= tokens {
			t.Fatalf("%s is over %d tokens", shown, tokens)
		}
	}
}

func TestTruncationKeepsJSONValid(t *testing.T) {
	testenv.Seed(t, 300)
	rapid.Check(t, func(t *rapid.T) {
		item := `{"n":%d,"text":` + strings.ReplaceAll(quote(rapid.String().Draw(t, "text")), "%", "%%") + "}"
		result := bury(t, "["+repeatJoined(rapid.IntRange(0, 50).Draw(t, "count"), item)+"]")
		checkTruncation(t, result, rapid.IntRange(0, 200).Draw(t, "tokens"), rapid.IntRange(0, 5).Draw(t, "rows"))
	})
}

func FuzzTruncate(f *testing.F) {
	f.Add(`{"rows":[[1,2],[3,4]],"text":"[\"你好你好你好你好\", 2]"}`, uint8(9), uint8(1))
	f.Add(`{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"},{"type":"text","text":"a b c d e f"}]}`, uint8(3), uint8(0))
	f.Fuzz(func(t *testing.T, result string, tokens, rows uint8) {
		checkTruncation(t, result, int(tokens), int(rows))
	})
}
