package output

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

func passagesOf(t *testing.T, result string) Passages {
	view := mustView(t, New(Config{Fields: customerFields, Redact: DefaultRedact}), result)
	return view.Passages(view.Document)
}

func TestAMaskCannotBeWrittenBack(t *testing.T) {
	const pem = "-----BEGIN PRIVATE" + " KEY-----\nabc\n-----END PRIVATE KEY-----"
	source := quote("# ***Settings***, pin: ***\nif live:\n    API_KEY = \"a1b2c3d4e5\"\n    url = 'postgres://app:hunter22@db/x'\n")
	for _, test := range []struct {
		result          string
		refused, passed []string
	}{
		{source, []string{
			"if live:\n    API_KEY = \"***\"\n", "\tAPI_KEY='***'", `KEY = "***"`, `{"API_KEY": "***"}`, quote(`API_KEY = "***"`), `sed -i 's/api_key="***"/x/'`,
			"***@db/y", "postgres://app:***@other", "***", `"***"`, "***bold*** and API_KEY = \"***\"",
			`OPENAI_TOKEN = "***"`, "TOKEN=*** ./run", "A=*** B=***", "aws:\n  - ***\n", "n,id\nAnne,***\nBo,1", "***,Anne", "id\tn\nAnne\t***", "| Anne | *** |",
			"token: *** # new", "f('***')", "<t>***</t>", "mysql://root:***@h",
		}, []string{
			"***bold***", "# ***Settings***, pin: ***\n", "The key: ***never*** share it", "***API key:*** ask Ann", "one\n\n***\n\ntwo", "API_KEY = os.environ['K']",
			"*** Begin Patch\n*** Update File: a\n+key =\n*** End Patch", "key = '********'", "x = a ** b",
			"***\nfirst", "last\n***", "- ***one***, ***two***", "# note: *** READ THIS ***\n", `print("*** done ***")`, "/*** a ***/", "a: ***(new)*** b",
		}},
		{quote("     1\tsigning = '''\n     2\t" + pem + "\n     5\t'''"), []string{"signing = '''\n***\n'''", "one\n***\ntwo"}, []string{"***a***"}},
		{quote(pem), []string{"***\n", "top\n***\nmore"}, []string{"***a***"}},
		{`{"customer":{"phone":"13812348000"}}`, []string{"138****8000", "tel. 138****8000"}, []string{"****4242", "a: ***"}},
		{quote("卡号4111111111111111已绑定"), []string{"您的卡号***已绑定"}, []string{"这是***重点***内容"}},
		{quote("pin: ***"), nil, []string{"pin: ***", "***"}},
	} {
		shown := passagesOf(t, test.result)
		for i, text := range append(test.refused, test.passed...) {
			if _, held := shown.HeldBy(jsonvalue.Object{"edits": []any{jsonvalue.Object{"new": text}}, "path": "a"}); held != (i < len(test.refused)) {
				t.Errorf("after %s, %q: refused is %v", test.result, text, held)
			}
		}
	}
}

func TestStarsThatAnotherResultHeldMayBeWritten(t *testing.T) {
	mask, literal := passagesOf(t, quote("4111111111111111\n")), passagesOf(t, quote("rating: ***\nintro\n\n***\n\nend"))
	if mask.Includes(literal) || len(literal.Digests) > 0 {
		t.Fatalf("real stars give %+v", literal)
	}
	for text, want := range map[string]bool{"rating: ***": false, "intro\n\n***\n\nnew end": false, "card: ***": true, "top\n***\nend": true} {
		if _, held := literal.With(mask).HeldBy(jsonvalue.Object{"text": text}); held != want {
			t.Errorf("%q: refused is %v", text, held)
		}
	}
}

func TestDroppedPassagesAreStillRefused(t *testing.T) {
	var all Passages
	for i := range maxPassages + 1 {
		name := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprintf("%04d", i))
		all = all.With(passagesOf(t, quote(name+" 4111111111111111")))
	}
	_, first := all.HeldBy(jsonvalue.Object{"text": "aaaa ***"})
	_, bold := all.HeldBy(jsonvalue.Object{"text": "a ***bold*** word\n***\n"})
	if len(all.Digests) != maxPassages || !first || bold {
		t.Errorf("%d digests; the first mask is refused: %v; Markdown is: %v", len(all.Digests), first, bold)
	}
}
