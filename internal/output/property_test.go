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
		_, paths, secrets := f.MaskArguments(jsonvalue.Raw(field))
		echoed, err := f.Result(jsonvalue.Raw(echo), secrets)
		if err != nil {
			t.Fatal(err)
		}
		both := "[" + echo + "," + field + "]"
		args, morePaths, _ := f.MaskArguments(jsonvalue.Raw(both))
		result, _ := f.Result(jsonvalue.Raw(both), Secrets{})
		all := fmt.Sprintln(paths, morePaths, echoed.Masked, args, result.Masked, f.Text(echo, secrets), Summary(echoed.Masked))
		if strings.Contains(all, value[len(value)-7:]) {
			t.Fatalf("%q is in %s", value, all)
		}
	})
}

func checkMasks(t rapid.TB, result string) {
	f := New(Config{Fields: customerFields, Redact: Patterns})
	f.MaskArguments(jsonvalue.Raw(result))
	f.Text(result, Secrets{})
	Summary(jsonvalue.Raw(result))
	once, err := f.Result(jsonvalue.Raw(result), Secrets{})
	if err != nil {
		return
	}
	if twice, err := f.Result(once.Masked, Secrets{}); err != nil || string(twice.Masked) != string(once.Masked) {
		t.Fatalf("once %s\ntwice %s, %v", once.Masked, twice.Masked, err)
	}
}

func TestMaskingIsIdempotent(t *testing.T) {
	testenv.Seed(t, 2000)
	texts := suspectText()
	rapid.Check(t, func(t *rapid.T) {
		checkMasks(t, bury(t, "{"+quote(texts.Draw(t, "key"))+":"+quote(texts.Draw(t, "value"))+"}"))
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
	shown, notice := New(Config{MaxTokens: tokens, MaxRows: rows}).Truncate(jsonvalue.Raw(result))
	before, err := jsonvalue.Parse([]byte(result))
	if err != nil {
		return
	}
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
	// Below this, a number or an MCP envelope may be too long to fit at all.
	if tokens >= 40 && len(readEnvelope(result).media) == 0 && CountTokens(string(shown)) > tokens {
		if smallest, _ := (allowance{}).apply(result); CountTokens(smallest) <= tokens {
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
