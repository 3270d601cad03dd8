package regress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
)

const (
	whereIsIt   = "{id: where, ask: Where is A1, expect: {calls: [look]}}"
	itsCassette = "questions/cassettes/m/where.json"
)

var offline = Options{Mode: Offline}

func TestAStaleQuestionSaysWhatChanged(t *testing.T) {
	for outcome, edit := range map[string][]string{
		"stale: the description of refund changed":   {"contracts/shop.yaml", "Gives money", "Pays money"},
		"stale: the schema of refund changed":        {"contracts/shop.yaml", "amount: {type: integer}", "amount: {type: number}"},
		"stale: the result of call 1 (look) changed": {"contracts/shop.yaml", "status: shipped", "status: lost"},
		"stale: the tool refund is gone":             {"dogwood.yaml", "look, refund", "look"},
		"stale: the system prompt changed":           {"questions/q.yaml", "Be brief.", "Be kind."},
		"stale: the question changed":                {"questions/q.yaml", "Where is", "Find"},
		"stale: there is no cassette":                {"questions/q.yaml", "id: where", "id: Where"},
		"stale: the model changed":                   {"models.yaml", "name: m,", "name: m, model: larger,"},
		"stale: temperature is new":                  {"models.yaml", "name: m,", "name: m, temperature: 0,"},
		"stale: reasoning_effort is new":             {"models.yaml", "name: m,", "name: m, reasoning_effort: low,"},
		"stale: the cassette was edited":             {itsCassette, `"calls": [`, `"text": "x", "calls": [`},
		"fail: refund was not called":                {"questions/q.yaml", "calls: [look]", "calls: [refund]"},
		"pass":                                       {"contracts/shop.yaml", "Deletes all.", "Is shown to no model."},

		"stale: the conversation now goes on past the end of the cassette": {"questions/q.yaml", "Where is A1", "[Where is A1, And now]"},
	} {
		t.Run(outcome, func(t *testing.T) {
			s := newShop(t, whereIsIt).scripted(look, done)
			s.want(Options{Mode: Record}, true, "pass")
			s.edit(edit[0], edit[1:]...)
			s.want(offline, outcome == "pass", outcome)
		})
	}
}

func TestOnlyStaleQuestionsAreAskedAgain(t *testing.T) {
	var asked atomic.Int64
	s := newShop(t, "{id: a, ask: One, expect: {calls: []}}", "{id: b, ask: Two, expect: {calls: []}}").asking("openai", func(llmtest.Seen) llm.Reply {
		asked.Add(1)
		return done
	})
	s.want(Options{}, true, "pass", "pass")
	s.want(offline, false, "stale: there is no cassette", "stale: there is no cassette")
	s.run(Options{Mode: Record, Repeat: 2})
	s.edit("questions/q.yaml", "Two", "Three")
	s.want(Options{Mode: RecordStale}, true, "pass", "pass")
	s.withModels().want(offline, true, "pass", "pass")
	same(t, asked.Load(), "8")
}

func TestAnyIdHasACassetteOfItsOwnInTheFolder(t *testing.T) {
	var questions []string
	for _, id := range []string{"a", "A", "../a", "a/b", "a_b", "..", "con", "订单", strings.Repeat("长", 200), strings.Repeat("长", 201)} {
		questions = append(questions, fmt.Sprintf("{id: %q, ask: Hello, expect: {calls: []}}", id))
	}
	s := newShop(t, questions...).scripted(done)
	s.run(Options{Mode: Record})
	names := map[string]bool{}
	files, _ := os.ReadDir(filepath.Join(s.dir, cassetteDir, "m"))
	for _, file := range files {
		names[strings.ToLower(file.Name())] = true
	}
	same(t, len(names), "10")
	same(t, s.run(offline).Summary, "{10 0 0 0}")
}

func TestAStoredFileThatCannotBeReadIsAnError(t *testing.T) {
	for _, c := range [][3]string{
		{itsCassette, `{"v": 2, "runs": "another shape"}`, "the file is in format version 2, and this dogwood reads up to 1"},
		{BaselineFile, `{"v": 2}`, "format version 2"},
		{itsCassette, `{"runs": []}`, "no format version"},
		{itsCassette, `{"v": 1, "runs": [[{}]]}`, "lacks its replies"},
		{itsCassette, "<<<<<<< HEAD\n", "where.json:1:1"},
		{BaselineFile, `{"v": 1, "models": 3}`, "the file is damaged"},
	} {
		s := newShop(t, whereIsIt)
		s.write(c[0], c[1])
		s.wantError(offline, c[2])
	}
}

func TestOnlyStaleLeavesANewerCassetteAlone(t *testing.T) {
	s := newShop(t, whereIsIt).scripted(look, done)
	s.write(itsCassette, `{"v": 2}`)
	s.wantError(Options{Mode: RecordStale}, "format version 2")
	same(t, s.read(itsCassette), `{"v": 2}`)
}

func TestACassetteSurvivesAWindowsCheckout(t *testing.T) {
	s := newShop(t, whereIsIt).scripted(look, done)
	s.run(Options{Mode: Record})
	for _, name := range []string{itsCassette, "questions/q.yaml", "contracts/shop.yaml"} {
		s.write(name, "\uFEFF"+strings.ReplaceAll(s.read(name), "\n", "\r\n"))
	}
	s.want(offline, true, "pass")
}
