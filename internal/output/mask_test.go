package output

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

var customerFields = []Field{
	{Path: []string{"id_card"}},
	{Path: []string{"customer", "phone"}, KeepStart: 3, KeepEnd: 4},
	{Path: []string{"住址"}},
}

func mustParse(tb rapid.TB, result, parts string) *Document {
	tb.Helper()
	var raw jsonvalue.Raw
	if parts != "" {
		raw = jsonvalue.Raw(parts)
	}
	d, err := Parse(jsonvalue.Raw(result), raw)
	if err != nil {
		tb.Fatalf("%.200s: %v", result, err)
	}
	return d
}

func mustView(tb rapid.TB, f *Filter, result string) View {
	tb.Helper()
	return f.Mask(mustParse(tb, result, ""), Secrets{})
}

func mustMask(tb rapid.TB, f *Filter, result string) string {
	tb.Helper()
	return string(mustView(tb, f, result).JSON)
}

func secretsOf(f *Filter, arguments string) Secrets {
	return f.Arguments(jsonvalue.Raw(arguments), nil, nil).Secrets
}

func TestResultMasks(t *testing.T) {
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	const image = `{"type":"image","mimeType":"image/png","data":"AAA+4111111111111111"}`
	for _, test := range []struct{ name, result, want string }{
		{"order, spacing and digits stay", `{"z": 1.10, "ID_Card": "x", "a": 1e400}`, `{"z": 1.10, "ID_Card": "***", "a": 1e400}`},
		{"any value but null", `[{"id_card":{"a":1}},{"id_card":[1]},{"id_card":7},{"id_card":true},{"id_card":null}]`,
			`[{"id_card":"***"},{"id_card":"***"},{"id_card":"***"},{"id_card":"***"},{"id_card":null}]`},
		{"escaped key", `{"id\u005fcard":"x","\u4f4f\u5740":"y"}`, `{"id\u005fcard":"***","\u4f4f\u5740":"***"}`},
		{"path through lists", `[{"customer":[{"phone":13812348000}],"phone":"1","x":{"customer":{"phone":"2"}}}]`,
			`[{"customer":[{"phone":"138****8000"}],"phone":"1","x":{"customer":{"phone":"2"}}}]`},
		{"flattened path", `{"customer.phone":"13812348000"}`, `{"customer.phone":"138****8000"}`},
		{"short value", `{"customer":{"phone":"12345678"}}`, `{"customer":{"phone":"***"}}`},
		{"JSON in a string", `{"a":"{\"customer\": {\"phone\": \"13812348000\"}}"}`, `{"a":"{\"customer\": {\"phone\": \"138****8000\"}}"}`},
		{"path into a string", `{"customer":"{\"phone\":\"13812348000\"}"}`, `{"customer":"{\"phone\":\"138****8000\"}"}`},
		{"duplicate keys in a string", `"{\"id_card\":1,\"id_card\":2}"`, `"{\"id_card\":\"***\",\"id_card\":\"***\"}"`},
		{"JSON lines", `"{\"id_card\":\"a\"}\n{\"id_card\":\"b\"}"`, `"{\"id_card\":\"***\"}\n{\"id_card\":\"***\"}"`},
		{"echo before the field", `{"note":"for e1234567X","id_card":"E1234567x"}`, `{"note":"for ***","id_card":"***"}`},
		{"echo of a leaf", `{"住址":{"street":"长安街一号"},"note":"送到长安街一号门口"}`, `{"住址":"***","note":"送到***门口"}`},
		{"indistinct echo", `{"id_card":"12345","a":"9123456","b":12345,"c":{"id_card":"ok"},"d":"ok"}`, `{"id_card":"***","a":"9123456","b":"***","c":{"id_card":"***"},"d":"ok"}`},
		{"keys stay distinct", `{"4111111111111111":1,"***":2,"5555555555554444":3}`, `{"***#2":1,"***":2,"***#3":3}`},
		{"bare number", `[4111111111111111,4111111111111112]`, `["***",4111111111111112]`},
		{"escaped digits", `"\u0034111111111111111"`, `"***"`},
		{"key as a label", `{"api_key":"a1b2c3d4e5","next_token":"f6g7h8i9j0","ssn":123456789,"password":{"type":"string"}}`,
			`{"api_key":"***","next_token":"f6g7h8i9j0","ssn":"***","password":{"type":"string"}}`},
		{"media outside a part", image, `{"type":"image","mimeType":"image/png","data":"AAA+***"}`},
		{"a result that looks like parts", `{"content":[` + image + `]}`, `{"content":[{"type":"image","mimeType":"image/png","data":"AAA+***"}]}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := mustMask(t, f, test.result); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if again := mustMask(t, f, test.want); again != test.want {
				t.Errorf("masked again: %s", again)
			}
		})
	}
}

func TestPartsKeepTheirTypesAndMedia(t *testing.T) {
	f := New(Config{Fields: append([]Field{{Path: []string{"type"}}}, customerFields...), Redact: DefaultRedact})
	const image = `{"type":"image","mimeType":"image/png","data":"AAA+4111111111111111"}`
	for part, want := range map[string]string{
		image: image,
		`{"type":"text","text":"{\"customer\":{\"phone\":\"1\"}}"}`:                                          `{"type":"text","text":"{\"customer\":{\"phone\":\"***\"}}"}`,
		`{"type":"text","text":"for E1234567"}`:                                                              `{"type":"text","text":"for ***"}`,
		`{"type":"image","mimeType":"image/png","data":"card 4111111111111111"}`:                             `{"type":"image","mimeType":"image/png","data":"card ***"}`,
		`{"type":"resource","resource":{"uri":"a","blob":"AAA+5555555555554444","text":"4111111111111111"}}`: `{"type":"resource","resource":{"uri":"a","blob":"AAA+5555555555554444","text":"***"}}`,
		`{"type":"4111111111111111"},` + image:                                                               `{"type":"***"},` + image,
	} {
		if got := f.Mask(mustParse(t, `{"id_card":"E1234567"}`, "["+part+"]"), Secrets{}); string(got.Parts) != "["+want+"]" {
			t.Errorf("got  %s\nwant [%s]", got.Parts, want)
		}
	}
}

func TestAViewNamesItsHiddenPlaces(t *testing.T) {
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	for result, want := range map[string]string{
		`{"name":"Hotel Adler ***"}`:                                      `[]`,
		`{"a/b":[{"id_card":1},{"id_card":null}],"n":"4111111111111111"}`: `["/a~1b/0/id_card" "/n"]`,
		quote(`{"customer":{"phone":"13812348000"}}`):                     `["/customer/phone"]`,
		`{"j":` + quote(`{"id_card":1}`) + `}`:                            `["/j"]`,
		`{"by":{"5555555555554444":{"id_card":1}},"n":1}`:                 `["/by"]`,
		`"card 4111111111111111"`:                                         `[""]`,
		`{"id_card":1,"n":1e999}`:                                         `[""]`,
	} {
		if got := fmt.Sprintf("%q", mustView(t, f, result).Hidden()); got != want {
			t.Errorf("%s: got %s", result, got)
		}
	}
}

func TestMisnamedArgumentsAreHidden(t *testing.T) {
	declared := func(object jsonvalue.Path) []string {
		return map[string][]string{"": {"id_card", "note", "customer"}, "/customer": {"phone"}}[object.String()]
	}
	got := New(Config{Fields: customerFields}).Arguments(jsonvalue.Raw(`{"id_crad":"E1234567","note":"E1234567","phone":1,"x":2}`), nil, declared)
	if want := `{"id_crad":"***","note":"***","phone":"***","x":2} [/id_crad /note /phone]`; fmt.Sprint(got.JSON, got.Hidden) != want {
		t.Errorf("got %s %s", got.JSON, got.Hidden)
	}
}

func TestKeepCannotUndoAnotherMask(t *testing.T) {
	f := New(Config{Redact: DefaultRedact, Fields: []Field{
		{Path: []string{"a"}, KeepStart: 16}, {Path: []string{"b"}, KeepEnd: 4}, {Path: []string{"b"}},
	}})
	if got := mustMask(t, f, `{"a":"4111111111111111 and more","b":"0123456789"}`); got != `{"a":"***","b":"***"}` {
		t.Errorf("got %s", got)
	}
}

func TestTextMasks(t *testing.T) {
	f := New(Config{Fields: customerFields, Redact: Patterns, Custom: []*regexp.Regexp{regexp.MustCompile(`EMP-\d+|q*`)}})
	for text, want := range map[string]string{
		`{'id_card': 'a\'b', 'n': 1}`:              `{'id_card': '***', 'n': 1}`,
		`User(id_card=u'ab', phone='13812348000')`: `User(id_card=u'***', phone='138****8000')`,
		`bad ID_CARD: A 12, try again`:             `bad ID_CARD: ***, try again`,
		`GET /?id_card=A12&x=1`:                    `GET /?id_card=***&x=1`,
		`id_card = A 12`:                           `id_card = ***`,
		`{'id_card': {'a': ['}']}, 'n': 1}`:        `{'id_card': ***, 'n': 1}`,
		`{'id_card': None} my_id_card: 1`:          `{'id_card': None} my_id_card: 1`,
		`body: {\"id_card\": \"ab\"}`:              `body: {\"id_card\": \"***\"}`,
		`<id_card>ab</id_card>`:                    `<id_card>***</id_card>`,
		`**id_card:** ab`:                          `**id_card:** ***`,
		"id_card:\n  a: 1\n  b: 2\nn: 1":           "id_card:\n  ***\nn: 1",
		`住址：长安街，谢谢`:                                `住址：***，谢谢`,
		`phone: (415) 555-2671, ok`:                `phone: ***, ok`,
		`phone: 13812348000 was not found`:         `phone: 138****ound`,

		`<id_card kind="x">ab</id_card><p:id_card>ab</p:id_card>`: `<id_card kind="x">***</id_card><p:id_card>***</p:id_card>`,
		`<id_card value="ab"/><a>b</a>`:                           `<id_card ***/><a>b</a>`,
		`usage: find <id_card or name> now`:                       `usage: find <id_card or name> now`,
		"id_card: # local\n  ab\nn: 1":                            "id_card: ***\nn: 1",
		"- id_card: a long, long\n    one\n- n: 1":                "- id_card: ***\n- n: 1",
		"- id_card: ab\n  n: 1":                                   "- id_card: ***\n  n: 1",
		`P(id_card=datetime.date(1971, 12, 25), n=1)`:             `P(id_card=***, n=1)`,
		`{id_card: &Card{1, 2}, n: 1}`:                            `{id_card: ***, n: 1}`,
		`{"id_card": datetime.date(1971, 12, 25)}`:                `{"id_card": ***}`,

		"卡号4111111111111111已绑定":                "卡号***已绑定",
		"卡４１１１　１１１１　１１１１　１１１１。":                "卡***。",
		"2024 4111-1111-1111-1111 123":         "2024 *** 123",
		"3782 822463 10005":                    "***",
		"41111111\u200b11111111":               "***",
		`a\n\u0034111111111111111`:             `a\n***`,
		"身份证11010519491231002X。":               "身份证***。",
		"110105 19491231 002x":                 "***",
		"123-45-6789, SSN 123456780":           "***, SSN ***",
		"电话138-1234-8000或+8613912348000":       "电话***或***",
		"(415) 555-2671 +44 20 7946 0958":      "*** ***",
		"写给mia.li@example.com。":                "写给***。",
		"**a@example.com**, *EMP-1*EMP-2EMP-3": "***, ***",
		"EMP-12 ＥＭＰ-３":                         "*** ***",

		"AKIA" + "IOSFODNN7EXAMPLE":                                                    "***",
		"ghp_" + strings.Repeat("a1", 18):                                              "***",
		"key sk-proj-" + strings.Repeat("a1", 12):                                      "key ***",
		"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln":                                    "***",
		"Authorization: Bearer abcdef0123456789abcdef":                                 "Authorization: Bearer ***",
		"postgres://app:p@ss@db/x":                                                     "postgres://app:***@db/x",
		"DB_PASSWORD=hunter22 (hunter22)":                                              "DB_PASSWORD=*** (***)",
		"a -----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY----- b": "a *** b",
	} {
		if got := f.Text(text, Secrets{}); got != want {
			t.Errorf("%q\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestLookalikesStay(t *testing.T) {
	f := New(Config{Redact: DefaultRedact})
	for _, text := range []string{
		"1715785200006", "20230415-001", "2023041500010007", "4111111111111112", "94111111111111111", "0.4111111111111111",
		"110105194912310021", "110105194913310021", "000-12-3456", "666-12-3456", "123-00-4567", "1-123-45-6789", "123456789",
		"da39a3ee4111111111111111fef95601890afd80", "2024-05-15 15:00:00.123", "13812348000", "mia@example.com",
		"task-management-and-planning-2024", "password = sha256(text)", "password: string", "Bearer token", "http://host:8080/a@b",
	} {
		if got := f.Text(text, Secrets{}); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestArgumentsGivePathsAndSecrets(t *testing.T) {
	f := New(Config{Fields: customerFields, Redact: DefaultRedact})
	args := f.Arguments(jsonvalue.Raw(
		`{"note":"id A b/123","id_card":"A b/123","items":[{"card":"4111111111111111"}],"by":{"5555555555554444":{"id_card":1}},"j":"{\"id_card\":2}","n":1}`), nil, nil)
	masked, paths, secrets := args.JSON, args.Hidden, args.Secrets
	if want := `{"note":"id ***","id_card":"***","items":[{"card":"***"}],"by":{"***":{"id_card":"***"}},"j":"{\"id_card\":\"***\"}","n":1}`; string(masked) != want {
		t.Errorf("got %s", masked)
	}
	if fmt.Sprint(paths) != "[/by /id_card /items/0/card /j /note]" {
		t.Errorf("got paths %q", paths)
	}
	if got := f.Text(`no a b/123 at /?q=A+b%2F123 or /A%20b%2F123 or "A b\/123"`, secrets); got != `no *** at /?q=*** or /*** or "***"` {
		t.Errorf("got %s", got)
	}
	if view := f.Mask(mustParse(t, `["A b/123"]`, ""), secrets); string(view.JSON) != `["***"]` {
		t.Errorf("got %s", view.JSON)
	}
	if printed := fmt.Sprintf("%v %#v", secrets, secrets); strings.Contains(printed, "/123") {
		t.Errorf("printed %s", printed)
	}
	if masked := f.Arguments(jsonvalue.Raw(`{"id_card":"x`), nil, nil).JSON; string(masked) != `"***"` {
		t.Errorf("broken arguments gave %s", masked)
	}
}

func TestEchoWithOtherSeparators(t *testing.T) {
	f := New(Config{Fields: customerFields})
	for _, given := range []string{"13812348000", "138 1234 8000"} {
		secrets := secretsOf(f, `{"customer":{"phone":"`+given+`"}}`)
		if got := f.Text("138-1234-8000 or 13812348000, not 138-1234-8001", secrets); got != "*** or ***, not 138-1234-8001" {
			t.Errorf("%s: got %s", given, got)
		}
	}
}

func TestRefusalQuotingAShortenedValue(t *testing.T) {
	f := New(Config{Fields: customerFields})
	value := "The quick brown fox jumps over the lazy dog, twice over and more"
	secrets := secretsOf(f, `{"id_card":"`+value+`"}`)
	if got := f.Text(`Got "`+value[:40]+`…".`, secrets); got != `Got "***…".` {
		t.Errorf("got %s", got)
	}
}

func TestLongValuesThatStartAlike(t *testing.T) {
	const site = "https://files.example.com/"
	f := New(Config{Fields: customerFields})
	secrets := secretsOf(f, `{"id_card":["`+site+`a1x","`+site+`a"]}`)
	if got := f.Text(site+"a1x "+site+"a1z "+site+"b", secrets); got != "*** ***1z "+site+"b" {
		t.Errorf("got %s", got)
	}
}

func TestEscapedQuoteInEscapedText(t *testing.T) {
	got := New(Config{Fields: customerFields}).Text("Error: "+quote(`{"id_card": "a\"b", "n": 1}`), Secrets{})
	if want := "Error: " + quote(`{"id_card": "***", "n": 1}`); got != want {
		t.Errorf("got %s", got)
	}
}

func TestUnchangedInputIsReturnedItself(t *testing.T) {
	f := New(Config{Fields: customerFields, Redact: DefaultRedact, MaxTokens: 100, MaxRows: 2})
	for _, text := range []string{`{"a": 1}`, `{"id_card": null, "b": "你好", "c": [1, 2]}`} {
		raw := jsonvalue.Raw(text)
		d, _ := Parse(raw, nil)
		if shown, _ := f.Mask(d, Secrets{}).Truncate(); shown != d || &f.Arguments(raw, nil, nil).JSON[0] != &raw[0] {
			t.Errorf("%s was copied", text)
		}
	}
}

func TestBadResultsAreRefusedWithoutQuoting(t *testing.T) {
	f := New(Config{})
	for _, text := range []string{"", "hunter2", `{"hunter2":1,"hunter2":2}`, `{"hunter2":`, "\"\xff\"", `1 2`} {
		if _, err := Parse(jsonvalue.Raw(text), nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	mustMask(t, f, nest(jsonvalue.MaxDepth))
	if _, err := Parse(jsonvalue.Raw(nest(jsonvalue.MaxDepth+1)), nil); !errors.Is(err, jsonvalue.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestEmbeddingPastTheLimitIsHidden(t *testing.T) {
	text := `{"id_card":"hunter2"}`
	for range maxEmbedding + 2 {
		text = quote(text)
		if got := mustMask(t, New(Config{Fields: customerFields}), text); strings.Contains(got, "hunter2") {
			t.Fatalf("got %s", got)
		}
	}
}
