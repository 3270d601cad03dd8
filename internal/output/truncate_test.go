package output

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func repeatJoined(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func truncated(tb rapid.TB, f *Filter, result string) (jsonvalue.Raw, string) {
	shown, notice := View{Document: mustParse(tb, result, ""), filter: f}.Truncate()
	return shown.JSON, notice
}

func TestTruncateByRows(t *testing.T) {
	f := New(Config{MaxRows: 2, Hint: "Add a filter."})
	const notice = "The result was truncated. Left out: 1 of 3 rows. Add a filter."
	for result, want := range map[string]string{
		`[1.10, 2, 3]`: `[1.10,2]`,
		`{"columns":["a","b","c"],"rows":[[1,2,3],[4,5,6],[7,8,9]],"n":3}`: `{"columns":["a","b","c"],"rows":[[1,2,3],[4,5,6]],"n":3}`,
		`"[\"a\", \"b\", \"c\"]"`: `"[\"a\",\"b\"]"`,
	} {
		if shown, got := truncated(t, f, result); string(shown) != want || got != notice {
			t.Errorf("%s: got %s, %q", result, shown, got)
		}
	}
}

func TestTruncateByTokens(t *testing.T) {
	const limit = 500
	f := New(Config{MaxTokens: limit, Hint: "Ask for less."})
	rows := "[" + repeatJoined(1000, `{"id":%d,"date":"2026-01-31","tags":["a","b"]}`) + "]"
	log := quote(strings.Repeat("INFO request served\n", 5000))
	for _, test := range []struct{ name, result, ends, lost string }{
		{"rows stay whole", rows, `"date":"2026-01-31","tags":["a","b"]}]`, "of 1000 rows."},
		{"JSON in text", quote(rows), `\"b\"]}]"`, "of 1000 rows."},
		{"log", log, `…"`, "characters."},
		{"later keys stay", `{"log":` + log + `,"status":"ok"}`, `…","status":"ok"}`, "characters."},
		{"Chinese", quote(strings.Repeat("订单已经发货", 20000)), `…"`, "characters."},
		{"long run", quote(strings.Repeat("a", 1<<20)), `a…"`, "characters."},
		{"list in a row", "[[" + repeatJoined(5000, "%d") + "]]", "]]", "list items."},
		{"too many keys", "{" + repeatJoined(5000, `"key%d":"value"`) + "}", `:"value"}`, "fields."},
	} {
		t.Run(test.name, func(t *testing.T) {
			shown, notice := truncated(t, f, test.result)
			if tokens := CountTokens(string(shown)); tokens > limit || tokens < limit*8/10 {
				t.Errorf("got %d tokens", tokens)
			}
			if !shown.IsValid() || shown[0] != test.result[0] || !strings.HasSuffix(string(shown), test.ends) {
				t.Errorf("got %s", shown)
			}
			if !strings.HasSuffix(notice, test.lost+" Ask for less.") {
				t.Errorf("got notice %q", notice)
			}
		})
	}
}

func TestNoticeCountsCharacters(t *testing.T) {
	shown, notice := truncated(t, New(Config{MaxTokens: 50}), quote(strings.Repeat("好", 1000)))
	if want := fmt.Sprintf("Left out: %d characters.", 1000-strings.Count(string(shown), "好")); !strings.HasSuffix(notice, want) {
		t.Errorf("got %q, want %q", notice, want)
	}
}

func TestPartsAreCutInside(t *testing.T) {
	const short = `{"type":"text","text":"a"},`
	image := `{"type":"image","mimeType":"image/png","data":"` + strings.Repeat("Ab3/", 5000) + `"}`
	long := `{"type":"text","text":"` + strings.Repeat("word ", 500) + `"},`
	for _, test := range []struct{ name, parts, holds, lost string }{
		{"media is not counted", image, image, ""},
		{"media is not cut", long + image, `…"},` + image, "characters."},
		{"parts are not rows", short + short + `{"type":"text","text":"[1,2,3]"}`, short + short + `{"type":"text","text":"[1,2]"}`, "1 of 3 rows."},
	} {
		shown, notice := New(Config{MaxTokens: 100, MaxRows: 2}).Mask(mustParse(t, `""`, "["+test.parts+"]"), Secrets{}).Truncate()
		if !strings.Contains(string(shown.Parts), test.holds) || !strings.HasSuffix(notice, test.lost) || test.lost == "" && notice != "" {
			t.Errorf("%s: got %.300s, %q", test.name, shown.Parts, notice)
		}
	}
}

func TestCountTokens(t *testing.T) {
	for text, want := range map[string]int{"": 0, "hello world": 2, strings.Repeat(" hello", 1000): 1000} {
		if got := CountTokens(text); got != want {
			t.Errorf("%.20q: got %d, want %d", text, got, want)
		}
	}
}

func TestSummary(t *testing.T) {
	for result, want := range map[string]string{
		`[1, "a", {}, null]`: "list of 4 items: number, string, object, …",
		`[]`:                 "list of 0 items",
		`{"b": 1, "a": [2]}`: "object with 2 fields: b, a",
		`"{\"a\": 1}"`:       "text holding object with 1 field: a",
		`"你好"`:               "string of 2 characters",
		`true`:               "boolean",
	} {
		if got := mustParse(t, result, "").Summary(); got != want {
			t.Errorf("%s: got %q", result, got)
		}
	}
	if got := mustParse(t, "{"+repeatJoined(500, `"`+strings.Repeat("k", 500)+`%d":1`)+"}", "").Summary(); len(got) > 1000 {
		t.Errorf("got %d bytes", len(got))
	}
}
