package jsonvalue

import (
	"strings"
	"testing"
)

func TestParseRefusesAmbiguousText(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"a":2}`:          `"a" appears twice`,
		`{"a":1,"\u0061":2}`:     `"a" appears twice`,
		`[{"b":{"a":1,"a":1}}]`:  `"a" appears twice`,
		"\"\xff\"":               "invalid UTF-8",
		`"\ud800"`:               "surrogate",
		`{} {}`:                  "more text",
		`{"a":`:                  "ends too early",
		`[1,`:                    "ends too early",
		``:                       "ends too early",
		`1e401`:                  "limit of 400",
		`1e-99999999999999999`:   "limit of 400",
		strings.Repeat("9", 401): "limit of 400 characters",
		strings.Repeat("[", 129): "limit of 128 levels",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want %q", text, err, want)
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	text := `{"a":[12345678901234567890123,1.10,1e400],"b":` + strings.Repeat("[", 127) + strings.Repeat("]", 127) + `}`
	value, err := Parse([]byte(text))
	if got := string(Encode(value)); err != nil || got != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestExactConversions(t *testing.T) {
	for _, c := range []struct {
		number        Number
		whole, double bool
	}{
		{"10", true, true}, {"10.0", true, true}, {"1e1", true, true}, {"-0", true, true},
		{"0.1", false, true}, {"1e30", false, true}, {"1e400", false, false}, {"1e-400", false, false},
		{"9007199254740993", true, false}, {"9223372036854775808", false, false}, {"0.10000000000000001", false, false},
	} {
		_, whole := Int(c.number)
		_, double := Float(c.number)
		if whole != c.whole || double != c.double {
			t.Errorf("%s: int %v, double %v; want %v, %v", c.number, whole, double, c.whole, c.double)
		}
	}
}

func TestEqualValuesHaveOneCanonicalForm(t *testing.T) {
	a, _ := Parse([]byte(`{"x":[10.0,"é"],"a":null}`))
	b, _ := Parse([]byte(`{"a":null,"x":[1e1,"\u00e9"]}`))
	if !Equal(a, b) || string(Canonical(a)) != string(Canonical(b)) {
		t.Errorf("%s and %s differ", Canonical(a), Canonical(b))
	}
	if Equal(Number("1"), "1") || Equal([]any{}, Object{}) || Equal("a", []any{"a"}) {
		t.Error("values of different types are equal")
	}
}

func TestARefusalDoesNotQuoteWhatFollowsHalfAPair(t *testing.T) {
	if _, err := Parse([]byte(`"\ud800secret"`)); err == nil || strings.Contains(err.Error(), "sec") {
		t.Errorf("got %v", err)
	}
}
