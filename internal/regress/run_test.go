package regress

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
)

// inTurn starts each conversation with the next of its replies.
func inTurn(firsts ...llm.Reply) func(llmtest.Seen) llm.Reply {
	var next atomic.Int64
	return func(seen llmtest.Seen) llm.Reply {
		if seen.Step > 0 {
			return done
		}
		return firsts[int(next.Add(1)-1)%len(firsts)]
	}
}

func TestRepeatsPassByCountOrShare(t *testing.T) {
	s := newShop(t, whereIsIt).asking("openai", inTurn(look, done, look, look, look))
	same(t, s.want(Options{Mode: Record, Repeat: 5}, false, "fail: look was not called").Questions[0].Score, "{4 5 0}")
	for text, ok := range map[string]bool{"4": true, "5": false, "6": false, "0.8": true, "80%": true, "81%": false, "1": true, "1.0": false} {
		least, err := ParseMinPass(text)
		if result := s.run(Options{Mode: Offline, MinPass: least}); err != nil || result.OK() != ok {
			t.Errorf("--min-pass %s: %v, %v", text, err, result.Summary)
		}
	}
	for _, text := range []string{"0", "-1", "1.5", "101%", "NaN", "", "most"} {
		if _, err := ParseMinPass(text); err == nil {
			t.Errorf("--min-pass %q was taken", text)
		}
	}
	s.want(Options{Mode: Offline, Repeat: 1}, true, "pass")
	s.want(Options{Mode: Offline, Repeat: 6}, false, "stale: the cassette holds 5 of the 6 runs asked for")
	s.wantError(Options{Repeat: 2, MinPass: MinPass{count: 3}}, "--min-pass 3 is more than --repeat 2")
}

func TestTheBaselineExcusesOnlyWhatIsNoWorse(t *testing.T) {
	const missed = "fail: look was not called"
	s := newShop(t, "{id: where, ask: Where is A1, expect: {calls: [look], never: [refund]}}").asking("openai", inTurn(look, done))
	s.want(Options{Mode: Record, Repeat: 2, SaveBaseline: true}, true, missed)
	s.want(Options{Repeat: 4}, true, missed)
	s.want(Options{Repeat: 2, NoBaseline: true}, false, missed)
	s.asking("openai", inTurn(look, done, done)).want(Options{Repeat: 3}, false, missed)
	s.asking("openai", inTurn(look, refund)).want(Options{Repeat: 2}, false, "fail: refund must never be called; look was not called")

	saved := s.read(BaselineFile)
	s.edit("questions/q.yaml", "Be brief.", "Be kind.")
	s.want(offline, false, "stale: the system prompt changed")
	s.wantError(Options{Mode: Offline, SaveBaseline: true}, "the baseline was not saved")
	same(t, s.read(BaselineFile), saved)

	s.write("questions/new.yaml", "questions: [{id: new, agent: support, ask: Hello, expect: {calls: [look]}}]")
	s.scripted(done).want(Options{Run: regexp.MustCompile("new")}, false, missed)
	s.run(Options{Run: regexp.MustCompile("new"), SaveBaseline: true})
	ws, _ := load(t, s.dir)
	both, err := readBaseline(ws)
	same(t, fmt.Sprint(both, err), "&{1 map[m:map[new:{{0 1 0} 45c4ceb38838e2d3} where:{{1 2 0} 40714e8fa1b11500}]]} <nil>")
}

func TestTheBaselineDoesNotExcuseARewrittenQuestion(t *testing.T) {
	const missed, changed = "fail: look was not called", " (its ask or expect has changed since the baseline was saved)"
	s := newShop(t, "{id: where, ask: Where is A1, expect: {calls: [look]}}").scripted(done)
	s.run(Options{SaveBaseline: true})
	s.edit("questions/q.yaml", "Be brief.", "Be kind.", "id: where,", "id: where, tags: [simple],")
	s.want(Options{}, true, missed)
	s.edit("questions/q.yaml", "A1", "B2")
	s.want(Options{}, false, missed+changed)
	s.want(Options{SaveBaseline: true}, true, missed)
	s.edit("questions/q.yaml", "[look]", "[look], answer_lacks: [shipped]")
	s.want(Options{}, false, missed+`; the answer holds "shipped"`+changed)
}

func TestMaxCostStopsTheRunAndKeepsFinishedCassettes(t *testing.T) {
	var asked atomic.Int64
	url := llmtest.Serve(t, func(llmtest.Seen) llm.Reply {
		asked.Add(1)
		return done
	})
	s := newShop(t, "{id: a, ask: A, expect: {calls: []}}", "{id: b, ask: B, expect: {calls: []}}", "{id: c, ask: C, expect: {calls: []}}")
	s.wantError(Options{MaxCost: 1}, "--max-cost needs a price for model m")
	s.withModels(fmt.Sprintf("{name: m, base_url: %q, price: {input: 5000, output: 50000}}", url)) // 1 for each reply
	s.wantError(Options{Mode: Record, MaxCost: 2, Parallel: 1}, "question c: stopped before the end: 2 is spent, and --max-cost is 2")
	same(t, asked.Load(), "2")
	s.want(offline, false, "pass", "pass", "stale: there is no cassette")
	same(t, *s.want(Options{MaxCost: 3, Parallel: 1}, true, "pass", "pass", "pass").Models[0].Cost, "3")
}

func TestParallelismIsBounded(t *testing.T) {
	var questions []string
	for i := range 9 {
		questions = append(questions, fmt.Sprintf("{id: q%d, ask: Hello, expect: {calls: []}}", i))
	}
	// Replies wait until three requests have come, so fewer at once would never end.
	var mu sync.Mutex
	var came, open, most int
	three := sync.NewCond(&mu)
	s := newShop(t, questions...).asking("openai", func(llmtest.Seen) llm.Reply {
		mu.Lock()
		defer mu.Unlock()
		came, open, most = came+1, open+1, max(most, open+1)
		three.Broadcast()
		for wanted := (came + 2) / 3 * 3; came < wanted; {
			three.Wait()
		}
		open--
		return done
	})
	var shown []int
	s.run(Options{Parallel: 3, Progress: func(done, _ int) { shown = append(shown, done) }})
	same(t, fmt.Sprint(most, shown), "3 [0 1 2 3 4 5 6 7 8 9]")
}

func TestModelsAreComparedByTag(t *testing.T) {
	url := llmtest.Serve(t, func(seen llmtest.Seen) llm.Reply {
		switch {
		case seen.Asked == "where":
			return llmtest.Script(look, done)(seen)
		case seen.Model == "large":
			return llmtest.Script(refund, look, refund, done)(seen)
		}
		return llmtest.Script(refund, done)(seen)
	})
	s := newShop(t,
		"{id: a, ask: where, tags: simple, expect: {calls: [look]}}",
		"{id: b, ask: refund, tags: hard, expect: {calls: [look]}}",
		"{id: c, ask: where, tags: odd, expect: {calls: []}}",
	).withModels(
		fmt.Sprintf("{name: large, provider: anthropic, base_url: %q, price: {input: 10, output: 100}}", url),
		fmt.Sprintf("{name: small, base_url: %q, price: {input: 1, output: 10}}", url),
	)
	result := s.run(Options{Models: []string{"large", "small", "large"}})
	var routes, models []string
	for _, route := range result.Routes {
		routes = append(routes, route.Tag+"="+route.Model)
	}
	for _, m := range result.Models {
		models = append(models, fmt.Sprint(m.Name, " ", m.Passed, m.Repaired, m.Refused, m.Steps, m.InputTokens, m.OutputTokens, *m.Cost))
	}
	same(t, routes, "[hard=large odd= simple=small]")
	same(t, models, "[large 2 1 1 8 800 80 0.016 small 1 0 1 6 600 60 0.0012]")
	same(t, result.Confusions, "[{large  look 1} {small  look 1} {small look refund 1}]")
	same(t, result.Uncovered, "[refund wipe]")

	same(t, s.want(Options{Tags: []string{"hard"}}, true, "pass").Questions[0].Model, "large")
	s.wantError(Options{Models: []string{"smal"}}, "small")
	s.wantError(Options{Tags: []string{"simpel"}}, "simple")
	s.wantError(Options{Run: regexp.MustCompile("z")}, "no question matches")
	s.withModels().wantError(Options{}, "there is no model to ask")
}

func TestAnInterruptedRunKeepsFinishedCassettes(t *testing.T) {
	s := newShop(t, "{id: a, ask: A, expect: {calls: []}}", "{id: b, ask: B, expect: {calls: []}}").scripted(done)
	ws, questions := load(t, s.dir, filepath.Join(s.dir, "models.yaml"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, ws, questions, Options{Mode: Record, Parallel: 1, Progress: func(done, _ int) {
		if done == 1 {
			cancel()
		}
	}})
	same(t, err, "interrupted after 1 of 2 questions: context canceled")
	s.want(offline, false, "pass", "stale: there is no cassette")
}
