package jsonvalue

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

type sample struct {
	A string            `json:"a,omitzero"`
	B int8              `json:"b"`
	C Raw               `json:"c"`
	D []string          `json:"d"`
	E *bool             `json:"e"`
	F float64           `json:"f"`
	G map[string]string `json:"g"`
}

var sampleFields = FieldsOf[sample]()

func readValue(r *Reader) any {
	list, object := []any{}, Object{}
	switch r.Peek() {
	case '[':
		for range r.Items() {
			list = append(list, readValue(r))
		}
		return list
	case '{':
		for name := range r.Members() {
			object[name] = readValue(r)
		}
		return object
	case '"':
		text, _ := r.Next().Text()
		return text
	}
	value, _ := ParseText(r.Next().JSON)
	return value
}

// agreesWithTheLibraries holds every user of the scanner to jsontext's verdict, and to the libraries' values.
func agreesWithTheLibraries(t rapid.TB, text []byte) {
	value, err := Parse(text)
	if fault := firstFault(text); (err == nil) != (fault == nil) || Valid(text) != (fault == nil) {
		t.Fatalf("%q: Parse says %v, Valid %v, and the library %v", text, err, Valid(text), fault)
	}
	var want any
	decoder := stdjson.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); err == nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(value, want)) {
		t.Fatalf("%q: got %#v, want %#v", text, value, want)
	}
	wantText, isText := want.(string)
	if got, ok := Unquote(text); ok != isText || ok && got != wantText {
		t.Fatalf("Unquote(%q) = %q, %v", text, got, ok)
	}
	readable := Raw(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if Readable(string(text)) != readable && bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= MaxDepth {
		t.Fatalf("Readable(%q) is wrong", text)
	}
	if r := NewReader(string(text)); err == nil && !Equal(readValue(&r), value) {
		t.Fatalf("a Reader misreads %q", text)
	}
	compact, byLibrary := Raw(bytes.Clone(text)), Raw(bytes.Clone(text))
	if ok := Compact(&compact); ok != byLibrary.IsValid() || ok && (byLibrary.Compact() != nil || !bytes.Equal(compact, byLibrary)) {
		t.Fatalf("Compact(%q) = %q, %v", text, compact, ok)
	}
	var quick, plain sample
	if got, want := sampleFields.Unmarshal(text, &quick), json.Unmarshal(text, &plain); (got == nil) != (want == nil) || !reflect.DeepEqual(quick, plain) {
		t.Fatalf("%q: got %+v, %v; want %+v, %v", text, quick, got, plain, want)
	} else if sampleFields.Skim(text, &quick); want == nil && !reflect.DeepEqual(quick, plain) {
		t.Fatalf("%q: skimmed %+v, want %+v", text, quick, plain)
	}
}

func TestTheScannerAgreesWithTheLibraries(t *testing.T) {
	testenv.Seed(t, 20_000)
	join := func(pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(drawn []string) string { return strings.Join(drawn, "") })
	}
	// Runs of several lengths put each escape at each place in a word of eight bytes.
	inString := join("a", "bcd", "efghijk", `\"`, `\"`, `\\`, `\n`, `\u0061`, `\ud83d\ude00`, "é", "中", "¢", "ܢ", `\ud800`, `\`, `"`, "\x1f", "\x7f", "\xa2", "\xdc")
	bare := join("0", "1", "200", "-", "+", ".", "e", "E", "999", "true", "false", "null", " ", "\x00")
	forms := []string{`@`, " @\r\n", `[@]`, `[@,@]`, `[@ @]`, `[@,]`, `{"a":@}`, `{ "b" : @ }`, `{"c":[@],"d":[@]}`, `{"c": @ }`, `{"e":@}`, `{"f":@}`, `{"d":@}`, `{"d":[ @ , "x"]}`, `{"g":@}`, `{"g":{"k" : @,@:"v"}}`, `{"d":[],"g":{},"x":@}`, `{@:1,@:2}`, `{"a":@,"\u0061":@}`, `{"x":@`, `@ @`}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(forms).Draw(t, "form")
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", rapid.OneOf(bare, rapid.Map(inString, func(s string) string { return `"` + s + `"` })).Draw(t, "value"), 1)
		}
		agreesWithTheLibraries(t, []byte(text))
	})
}

func TestARepeatedKeyIsFoundInAnObjectOfAnySize(t *testing.T) {
	var members string
	for size := range 40 {
		members += fmt.Sprintf(`"k%d":0,`, size)
		for repeated := range size + 2 {
			agreesWithTheLibraries(t, fmt.Appendf(nil, `{%s"k%d":1}`, members, repeated))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":"b\n\"","c":[-1.5e3,{"":null}], "b" : 1}`, `{1:2}`, `{"a":}`, `[1,]`, `{"a":1,}`, `]`, ` "x \"12345678\" é" `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) { agreesWithTheLibraries(t, text) })
}
