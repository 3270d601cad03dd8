package schema_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// slowPattern matches in the end, after work that doubles with each a.
const slowPattern = `'^(?=a)(?:(a+)+$|a+!\d*)'`

var (
	slowText    = strings.Repeat("a", 16) + "!" // some milliseconds, far below the limit of one match
	endlessText = strings.Repeat("a", 60) + "!"
)

func many(text string, count int) jsonvalue.Object {
	return jsonvalue.Object{"a": slices.Repeat([]any{text}, count)}
}

func tookTooLong(problems []*schema.ArgumentError) bool {
	return len(problems) == 1 && strings.Contains(problems[0].Fix, "took too long")
}

func TestPatternsHaveOneTimeLimitForACall(t *testing.T) {
	keys := func(text string) jsonvalue.Object {
		object := jsonvalue.Object{}
		for i := range 100_000 {
			object[fmt.Sprint(text, i)] = true
		}
		return object
	}
	list := func(items string) string { return "{properties: {a: {items: " + items + "}}}" }
	for name, c := range map[string]struct {
		schema string
		args   jsonvalue.Object
	}{
		"matches that time out": {list("{pattern: " + slowPattern + "}"), many(endlessText, 10_000)},
		"slow matches":          {list("{pattern: " + slowPattern + "}"), many(slowText, 100_000)},
		"under not":             {list("{not: {not: {pattern: " + slowPattern + "}}}"), many(slowText, 100_000)},
		"in another file":       {list("{$ref: ../s.yaml}") + "\n-- s.yaml --\npattern: " + slowPattern, many(slowText, 100_000)},
		"slow names":            {"{patternProperties: {" + slowPattern + ": {}}}", keys(slowText)},
		"names that time out":   {"{patternProperties: {" + slowPattern + ": {}}}", keys(endlessText)},
		"one long linear match": {list("{pattern: '[a-z]{1,1000}[0-9]'}"), many(strings.Repeat("a", 4<<20), 1)},
		"format regex":          {list("{format: regex}"), many(strings.Repeat("(a|b){1000}", 100), 10_000)},
	} {
		t.Run(name, func(t *testing.T) {
			tool := workspacetest.Load(t, withSchema(c.schema)).Tools[0]
			start := time.Now()
			// Without the limit each takes minutes, so a busy machine has room.
			if problems := tool.Prepare(c.args, nil); !tookTooLong(problems) || time.Since(start) > 15*time.Second {
				t.Errorf("got %.200v after %v", problems, time.Since(start))
			}
		})
	}
}

func TestASlowCallUsesNoOtherCallsTime(t *testing.T) {
	input := workspacetest.Load(t, withSchema("{properties: {a: {items: {pattern: "+slowPattern+"}}}}")).Tools[0].Input
	slow := make(chan []*schema.ArgumentError, 1)
	go func() { slow <- input.Validate(many(slowText, 100_000), nil) }()
	for ended := false; !ended; time.Sleep(time.Millisecond) {
		ended = len(slow) > 0
		for range 2 { // The second takes the copy that the slow call gave back.
			if problems := input.Validate(many("aa", 10), nil); problems != nil {
				t.Fatalf("a quick call got %v", problems)
			}
		}
	}
	if problems := <-slow; !tookTooLong(problems) {
		t.Errorf("the slow call got %v", problems)
	}
}

func TestLargeValuesAreStillJudgedByTheirPatterns(t *testing.T) {
	tool := workspacetest.Load(t, withSchema(`{properties: {a: {items: {pattern: '^(?!\.)[a-z.]+$'}}, b: {pattern: '^[a-z]+$'}}}`)).Tools[0]
	args := many("a.b", 10_000)
	args["b"] = strings.Repeat("a", 100_000)
	if problems := tool.Prepare(args, nil); problems != nil {
		t.Errorf("got %v", problems)
	}
	if problems := tool.Prepare(jsonvalue.Object{"b": strings.Repeat("a", 100_000) + "!"}, nil); len(problems) != 1 || !strings.Contains(problems[0].Fix, "^[a-z]+$") {
		t.Errorf("got %v", problems)
	}
}
