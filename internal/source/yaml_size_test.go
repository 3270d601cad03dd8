package source

import (
	"strings"
	"testing"
)

func TestTooManyNodesAreCountedBeforeAnyIsBuilt(t *testing.T) {
	const many = maxNodes + 10
	for name, c := range map[string]struct {
		before, repeated, after string
		refused                 bool
	}{
		"a flow list":          {"a: [", "1,", "1]", true},
		"an anchored list":     {"a: &x !!seq [", "'', ", "1]", true},
		"a flow map":           {"{", `"a":1,`, "}", true},
		"empty lists":          {"[", "[],", "]", true},
		"a block list":         {"a:\n", "- 1\n", "", true},
		"empty items":          {"", "-\n", "", true},
		"after a block scalar": {"a: |\n  it's [\nb:\n", "- a\n", "", true},
		"a block scalar":       {"a: |\n", " - [1,2\n", "", false},
		"quoted text":          {`a: ["\"`, "1,", `"]`, false},
		"single quotes":        {"a: ['it''s", "1,", "']", false},
		"plain text":           {"a: x [", "1,", "]", false},
		"comments":             {"a: 1\n", "# - 1\n", "", false},
	} {
		text := c.before + strings.Repeat(c.repeated, many) + c.after
		if refused := pastNodeLimit(text) >= 0; refused != c.refused {
			t.Errorf("%s: refused is %t", name, refused)
		}
	}
}

func TestAFileOfFourMillionNodesIsRefusedUnparsed(t *testing.T) {
	file := &File{Name: "f.yaml", Text: "a: [" + strings.Repeat("1,", 4_000_000) + "1]"}
	allocations := testing.AllocsPerRun(1, func() {
		if _, problems := Parse(file); !strings.Contains(problems.Error(), "a million YAML nodes") {
			t.Errorf("got %.200v", problems)
		}
	})
	if allocations > 1000 {
		t.Errorf("it took %v allocations, so nodes were built", allocations)
	}
}
