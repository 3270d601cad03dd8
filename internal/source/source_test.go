package source

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func read(name, text string) ([]*Node, Diagnostics) {
	file, problems := Read(name, strings.NewReader(text))
	if file == nil {
		return nil, problems
	}
	return Parse(file)
}

func TestYAMLBecomesJSONByTheCoreSchema(t *testing.T) {
	for text, want := range map[string]string{
		"[2026-01-31, no, on, 1_000, 12:30, 20230415-001]":      `["2026-01-31","no","on","1_000","12:30","20230415-001"]`,
		"[12345678901234567890, 1.10, +5, .5, 5., 007, 1e3]":    `[12345678901234567890,1.10,5,0.5,5,7,1e3]`,
		"[0x1F, 0o17, True, ~, 'true', \"1\", !!str 1]":         `[31,15,true,null,"true","1","1"]`,
		"%YAML 1.2\n---\n[no, -x, “a” or b, '“c”', {d: , e: }]": `["no","-x","“a” or b","“c”",{"d":null,"e":null}]`,
		"{007: a, null: b, 名字: 下周三}":                            `{"007":"a","null":"b","名字":"下周三"}`,
		"{a: &x {p: 1, q: 2}, b: {<<: *x, q: 3}, c: *x}":        `{"a":{"p":1,"q":2},"b":{"q":3,"p":1},"c":{"p":1,"q":2}}`,
		"{b: {<<: [{p: 1}, {p: 2, q: 2}]}, '<<': 1}":            `{"b":{"p":1,"q":2},"<<":1}`,
	} {
		documents, problems := read("f.yaml", text)
		if len(problems) > 0 || string(documents[0].JSON()) != want {
			t.Errorf("%s: got %v, %v; want %s", text, documents, problems, want)
		}
	}
}

func TestEverySavedFormReadsTheSame(t *testing.T) {
	for name, clean := range map[string]string{"f.yaml": "a: |\n  é\n  下\nb: [1]\n", "f.json": "{\"a\": \"é\\n下\\n\",\n\t\"b\": [1]}\n"} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{clean, "\uFEFF" + clean, crlf, little, big, strings.TrimSpace(clean), "\n\n" + clean + "\n\n"} {
			documents, problems := read(name, text)
			if len(documents) != 1 || string(documents[0].JSON()) != `{"a":"é\n下\n","b":[1]}` {
				t.Errorf("%s as %q: %v", name, text, problems)
			}
		}
	}
}

func TestBrokenFilesSayWhereAndWhy(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	deep := strings.Repeat("[", 100) + "%s" + strings.Repeat("]", 100)
	for _, c := range []struct{ name, text, want string }{
		{"f.yaml", "a: 1\nb: x: y\n", "f.yaml:2:5: error: not valid YAML"},
		{"f.yaml", "a:\n\tb: 1\n", "indent with spaces"},
		{"f.yaml", "a: 1\na: 2\n", "f.yaml:2:1: error: the key a is also on line 1"},
		{"f.yaml", "a: !has(x)\n", "put quotes around text that starts with !"},
		{"f.yaml", "a: ! x\n", "f.yaml:1:4: error: YAML reads ! as a tag"},
		{"f.yaml", "a: ! (x in [1])\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: ! 'x'\n", "YAML reads ! as a tag"},
		{"f.yaml", "a:\n  !\n  x\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: {b: ! x}\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: [! x]\n", "YAML reads ! as a tag"},
		{"f.yaml", "- ! x\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: &b ! x\nc: *b\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: ! &b x\n", "YAML reads ! as a tag"},
		{"f.yaml", "a: !!args.a\n", "YAML reads !!args.a as a tag"},
		{"f.yaml", "a: !! x\n", "put quotes around text that starts with !"},
		{"f.yaml", "a: &x\nb: 1\n", "YAML reads &x as an anchor"},
		{"f.yaml", "a: [*]\n", "quote text that starts with *"},
		{"f.yaml", "a: &x [*x]\n", "inside its own anchor"},
		{"f.yaml", "a: {maximum: 10,000}\n", `f.yaml:1:17: error: "000" is read as a key with no value`},
		{"f.yaml", "a: {description: One, or two}\n", "put quotes around text that holds a comma"},
		{"f.yaml", "a: {maximum:5}\n", "a space after each colon"},
		{"f.yaml", "masks: [“card”]\n", "use straight quotes"},
		{"f.yaml", "masks:\n  -card\n  -phone\n", "f.yaml:2:3: error: this is read as text, not as a list"},
		{"f.yaml", "a:\n\u00a0\u00a0b: 1\n", "no-break or wide spaces"},
		{"f.yaml", "a: 1\nb:\u00a02\nc: 3\n", "no-break or wide spaces"},
		{"f.yaml", "a:\u00a01\nb: 2\n", "no-break or wide spaces"},
		{"f.yaml", "a: 1\nb：2\n\nc: 3\n", "f.yaml:2:1: error: not valid YAML"},
		{"f.yaml", "```yaml\na: 1\n```\n", "which are Markdown"},
		{"f.yaml", "a: .inf\n", "not a number that JSON can hold"},
		{"f.yaml", "a: 1e401\n", "limit of 400"},
		{"f.yaml", "a: caf\xe9\n", "f.yaml:1:7: error: the file is not UTF-8"},
		{"f.yaml", "a\x00:\x00", "not UTF-8"},
		{"f.yaml", laughs, "a million YAML nodes"},
		{"f.yaml", strings.Repeat("[", 100_000), "128 levels"},
		{"f.yaml", "a: &x " + fmt.Sprintf(deep, "1") + "\nb: " + fmt.Sprintf(deep, "*x"), "128 levels"},
		{"f.yaml", strings.Repeat("#", MaxFile+1), "limit of 8 MiB"},
		{"f.json", "{\n  \"é\": 1,\n}", "f.json:2:9: error:"},
		{"f.json", `{"a": 1, "a": 2}`, `f.json:1:10: error: the key "a" appears twice`},
		{"f.json", `{"a": [1`, "ends too early"},
		{"f.json", strings.Repeat("1 ", maxNodes+1), "a million JSON keys and values"},
		{"f.json", strings.Repeat("[", 129), "128 levels"},
	} {
		documents, problems := read(c.name, c.text)
		if documents != nil || len(problems) != 1 || problems[0].Fix == "" || !strings.Contains(problems[0].String()+problems[0].Fix, c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, problems, c.want)
		}
	}
}

func TestOtherProgramsMayWriteABareTag(t *testing.T) {
	documents, problems := ParseYAML(&File{Text: "a: ! '1'\n"})
	if len(problems) > 0 || string(documents[0].JSON()) != `{"a":"1"}` {
		t.Errorf("got %v, %v", documents, problems)
	}
}

func TestJSONNodesKnowTheirPlace(t *testing.T) {
	documents, _ := read("f.json", "{\"é\": [1,\n  {\"b\": true}]}")
	inner := documents[0].Get("é").Items[1]
	if got := fmt.Sprint(inner.Pos, inner.Field("b").Pos, inner.Get("b").Pos); got != "f.json:2:3 f.json:2:4 f.json:2:9" {
		t.Error(got)
	}
}

func TestReaderCollectsEveryProblem(t *testing.T) {
	documents, _ := read("f.yaml", "id: 007\ntimeOut: 1\nx-mine: 1\nwait: 7d\nsoon: 1.5\nmode: READ\ncount: '3'\n")
	r, n := &Reader{}, documents[0]
	r.Map(n, "id", "timeout", "wait", "soon", "mode", "count")
	if r.String(n.Get("id")) != "007" || r.Duration(n.Get("wait"), 0) != 7*24*time.Hour ||
		r.Duration(n.Get("soon"), 0) != 1500*time.Millisecond || r.Choice(n.Get("mode"), "", "read") != "read" || r.Int(n.Get("count"), 9, 0) != 9 {
		t.Error("a value was misread")
	}
	if len(r.Problems) != 2 || r.Problems[0].Fix != "write timeout" || r.Problems[1].Line != 7 {
		t.Errorf("problems: %v", r.Problems)
	}
}

func TestTimesAsProgramsPrintThem(t *testing.T) {
	want := time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-01-31T09:00:00Z", "2026-01-31 09:00:00.000", "2026-01-31T17:00:00+0800", "2026-01-31 10:00:00+01",
		"2026-01-31 04:00:00 -0500", "2026-01-31 09:00:00 +0000 UTC", "2026-01-31 09:00:00 UTC", "2026-01-31 09:00", "2026-01-31T10:00+01:00",
	} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"01/02/2026", "2026-01-31 09:00:00 CST", "2026-01-31 09:00 PM"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%s was guessed to be %v", text, got)
		}
	}
}

func TestAFileOfErrorsIsGivenUpOn(t *testing.T) {
	if _, problems := read("f.yaml", strings.Repeat("a: 1\n", 1000)); len(problems) != MaxProblems {
		t.Errorf("got %d problems", len(problems))
	}
}

func TestColumnsCountCharactersInLongLines(t *testing.T) {
	file := &File{Text: strings.Repeat(strings.Repeat("a下é", 300)+"\n", 2)}
	want := Position{File: file, Line: 1, Column: 1}
	for offset, r := range file.Text + "." {
		if got := file.At(offset); got != want {
			t.Fatalf("offset %d is at %v, want %v", offset, got, want)
		}
		if want.Column++; r == '\n' {
			want.Line, want.Column = want.Line+1, 1
		}
	}
}
