package regress

// These replay what SmolLM2-360M-Instruct said.

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestFrozenCassettesAndBaselineOpenWhole(t *testing.T) {
	ws, questions := load(t, "testdata/frozen/v1")
	result, err := Run(t.Context(), ws, questions, offline)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, v := range result.Questions {
		got = append(got, fmt.Sprint(v.ID, " ", v.Status, " ", pathOf(v), " ", v.Score, " ", *v.Baseline, " ", v.InputTokens, " ", v.OutputTokens, " ", v.Answer))
	}
	same(t, strings.Join(got, "\n"), "订单 pass [1:get_order:OK] {2 2 0} {2 2 0} 1206 78 The order has been shipped.\n"+
		"forbidden fail [1:get_order:OK] {0 2 2} {0 2 2} 546 64 ")
}

func examples(tb testing.TB) string { return filepath.Join(testenv.Root(tb), "examples") }

// docs/regress.md says how to record them again.
func TestTheExamplesCassettesAreFreshAndGiveTheBaseline(t *testing.T) {
	ws, questions := load(t, examples(t), filepath.Join(examples(t), "models.yaml"))
	result, err := Run(t.Context(), ws, questions, offline)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range result.Questions {
		if v.Status == Stale || v.Baseline == nil || *v.Baseline != v.Score {
			t.Errorf("%s: %s %s, with the baseline %v", v.ID, v.Status, v.Message, v.Baseline)
		}
	}
	same(t, result.Warnings, "[]")
	same(t, result.Uncovered, "[delete_database read_messages]") // No one may call the first, and no question is for the second's agent.
}

// BenchmarkSixtyCassettes loads the example workspace and replays its cassettes, as check does.
func BenchmarkSixtyCassettes(b *testing.B) {
	b.Run("load and replay", func(b *testing.B) {
		for b.Loop() {
			ws, questions := load(b, examples(b))
			result, err := Run(b.Context(), ws, questions, offline)
			if err != nil || len(result.Questions) != 60 || result.Summary.Stale > 0 {
				b.Fatal(err, result)
			}
		}
	})
	b.Run("baseline: load alone", func(b *testing.B) {
		for b.Loop() {
			load(b, examples(b))
		}
	})
}
