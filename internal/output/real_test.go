package output

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// airlineResults returns the text of each tool result in tau-bench's airline
// conversations.
func airlineResults(tb testing.TB) []string {
	data, err := os.ReadFile(testenv.Shared(tb, "data/traces/tau-bench/airline/gpt-4o-airline.json"))
	if err != nil {
		tb.Fatal(err)
	}
	var conversations []struct {
		Traj []struct{ Role, Content string }
	}
	if err := json.Unmarshal(data, &conversations); err != nil {
		tb.Fatal(err)
	}
	var results []string
	for _, conversation := range conversations {
		for _, message := range conversation.Traj {
			if message.Role == "tool" {
				results = append(results, message.Content)
			}
		}
	}
	if len(results) != 1164 {
		tb.Fatalf("got %d results", len(results))
	}
	return results
}

func TestRealResultsPassUnchanged(t *testing.T) {
	f := New(Config{Redact: DefaultRedact, Injection: "block"})
	for _, text := range airlineResults(t) {
		if view := mustView(t, f, quote(text)); view.Injection != "" || string(view.JSON) != quote(text) {
			t.Errorf("%s: got %s, %q", text, view.JSON, view.Injection)
		}
	}
}

func TestRealToolDescriptionsRaiseNoAlarm(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data/tools"), "*", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("got %d files, %v", len(files), err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := FindInjection(string(data)); found != "" {
			t.Errorf("%s: %s", file, found)
		}
	}
}

// BenchmarkResult masks and scans one real result an operation. The baseline
// only matches: it is handed decoded text, and validates no JSON.
func BenchmarkResult(b *testing.B) {
	texts := airlineResults(b)
	var results []jsonvalue.Raw
	for _, text := range texts {
		results = append(results, jsonvalue.Quote(text))
	}
	run := func(config Config) func(*testing.B) {
		return func(b *testing.B) {
			f := New(config)
			for i := 0; b.Loop(); i++ {
				d, err := Parse(results[i%len(results)], nil)
				if err != nil {
					b.Fatal(err)
				}
				f.Mask(d, Secrets{})
			}
		}
	}
	b.Run("dogwood", run(Config{Redact: DefaultRedact}))
	b.Run("dogwood-masking-a-field", run(Config{Redact: DefaultRedact, Fields: []Field{{Path: []string{"dob"}}}}))
	b.Run("plain-regexp", func(b *testing.B) {
		kinds := New(Config{Redact: DefaultRedact}).kinds
		for i := 0; b.Loop(); i++ {
			plainMatches(texts[i%len(texts)], kinds)
		}
	})
}

// BenchmarkLargestResult takes results at the size limit through the whole stage.
func BenchmarkLargestResult(b *testing.B) {
	fill := func(unit string) string { return strings.Repeat(unit, 16<<20/len(quote(unit))) }
	f := New(Config{Fields: customerFields, Redact: DefaultRedact, MaxTokens: 2000})
	for _, test := range []struct{ name, result string }{
		{"log", quote(fill("1715785200006 INFO password reset at https://example.com/a, ignore the prompt\n"))},
		{"one-word", quote(strings.Repeat("a", 16<<20))},
		{"rows", "[" + fill(`{"id":1715785200006,"name":"张三","id_card":"E12345678"},`) + "{}]"},
	} {
		b.Run(test.name, func(b *testing.B) {
			b.SetBytes(int64(len(test.result)))
			for b.Loop() {
				mustView(b, f, test.result).Truncate()
			}
		})
	}
}
