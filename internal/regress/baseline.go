package regress

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// BaselineFile holds how each question did when the team last accepted it.
const BaselineFile = Dir + "/baseline.json"

const baselineVersion = 1

type baseline struct {
	V      int                                 `json:"v"`
	Models map[string]map[string]baselineEntry `json:"models"`
}

// baselineEntry is the accepted score of one question, as it was worded at the time.
type baselineEntry struct {
	Score `json:",inline"`
	// Question is the question's digest. An entry without one applies to any wording.
	Question string `json:"question,omitzero"`
}

// digest covers what a question asks and expects. It leaves out the system
// prompt, whose changes a baseline is there to measure.
func (q *Question) digest() string {
	// Nothing here can fail to encode: it was all read as JSON values.
	text, _ := json.Marshal([]any{q.Turns, q.Expect}, json.OmitZeroStructFields(true), jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true))
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

// Score is how a question did over its runs.
type Score struct {
	Passes int `json:"passes"`
	Runs   int `json:"runs"`
	// Forbidden counts the runs that broke never or never_ok.
	Forbidden int `json:"forbidden,omitzero"`
}

// worseThan reports whether the pass rate has fallen, or the rate of forbidden calls has risen. The second matters
// for a question that already failed, and now also makes a call that it must never make.
func (s Score) worseThan(before Score) bool {
	return s.Passes*before.Runs < before.Passes*s.Runs || s.Forbidden*before.Runs > before.Forbidden*s.Runs
}

func readBaseline(ws *workspace.Workspace) (*baseline, error) {
	b := &baseline{}
	err := readStored(ws, BaselineFile, baselineVersion, b, "delete it, and run dogwood regress --save-baseline")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return b, nil
}

// excuse marks as known each failure that is no worse than in the baseline.
func (b *baseline) excuse(verdicts []Verdict) {
	for i := range verdicts {
		v := &verdicts[i]
		switch before := b.Models[v.Model][v.ID]; {
		case before.Runs <= 0:
		case before.Question == "" || before.Question == v.question.digest():
			v.Baseline, v.Known = &before.Score, v.Status == Fail && !v.worseThan(before.Score)
		case v.Status == Fail:
			v.Message += " (its ask or expect has changed since the baseline was saved)"
		}
	}
}

// save writes the baseline with the scores of these verdicts. It keeps the other entries if their questions still
// exist.
func (b *baseline) save(ws *workspace.Workspace, all []*Question, verdicts []Verdict) error {
	scores := map[string]map[string]baselineEntry{}
	put := func(model, id string, score baselineEntry) {
		if scores[model] == nil {
			scores[model] = map[string]baselineEntry{}
		}
		scores[model][id] = score
	}
	for model, before := range b.Models {
		for _, q := range all {
			if score, ok := before[q.ID]; ok {
				put(model, q.ID, score)
			}
		}
	}
	for _, v := range verdicts {
		if v.Status == Stale {
			return errors.New("the baseline was not saved, because " + v.ID + " is stale; record it again first")
		}
		put(v.Model, v.ID, baselineEntry{v.Score, v.question.digest()})
	}
	b.V, b.Models = baselineVersion, scores
	return writeStored(ws, BaselineFile, b)
}
