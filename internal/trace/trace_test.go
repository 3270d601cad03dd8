package trace

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestFrozenTraceOpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/frozen/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var record Record
		if err := record.Unmarshal(line); err != nil {
			t.Fatal(err)
		}
		if written, err := record.Marshal(); err != nil || !bytes.Equal(written, bytes.TrimSpace(line)) {
			t.Errorf("read %s\nwrote %s, %v", line, written, err)
		}
	}
}

func TestLinesAsPeopleWriteThem(t *testing.T) {
	var record Record
	line := `{"tool_name":"a","timestamp":"2026-01-31T17:00:00+08:00","policy_decision":"deny","roles":null,"mine":{"x":1},"trace_id":"t"}`
	if err := record.Unmarshal([]byte(line)); err != nil {
		t.Fatal(err)
	}
	if record.Timestamp != 1769850000000 || !record.Denied() || record.Status() != Skipped || record.Session() != "t" {
		t.Errorf("%+v", record)
	}
}

func TestBadLinesNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"Tool_Name":"a"}`:                          "tool_name is missing",
		`{"tool_name":"a","tool_name":"b"}`:          "appears twice",
		`{"tool_name":"a","v":3,"roles":{}}`:         "upgrade dogwood",
		`{"tool_name":"a","roles":"admin"}`:          "roles has the wrong type",
		`{"tool_name":"a","policy_decision":"DNEY"}`: "not one of PERMIT, DENY",
		`{"tool_name":"a","timestamp":"monday"}`:     "timestamp",
		`{"tool_name":"a","timestamp":1e18}`:         "not milliseconds",
		`{"tool_name":"a","timestamp":1769851804.5}`: "looks like seconds",
		`[{"tool_name":"a"}]`:                        "not a JSON object",
		`{"tool_name":"a"`:                           "ends too early",
	} {
		if err := new(Record).Unmarshal([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add([]byte(`{"tool_name":"a","timestamp":"2026-01-31","parameters":{"a":[1e5]},"budget_used":{"calls":1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var first, second Record
		if first.Unmarshal(line) != nil {
			return
		}
		once, err := first.Marshal()
		if err != nil || second.Unmarshal(once) != nil {
			t.Fatalf("%s was read, and cannot be written back: %v", line, err)
		}
		if twice, _ := second.Marshal(); !bytes.Equal(once, twice) {
			t.Fatalf("%s became %s", once, twice)
		}
	})
}
