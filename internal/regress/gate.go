package regress

import (
	"context"
	"path"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Cassettes returns the names of a workspace's cassettes.
func Cassettes(ws *workspace.Workspace) []string {
	names, _ := workspace.List(ws.Files, cassetteDir, ".json") // A run reports one that it cannot read.
	return names
}

// StaleCassettes returns an error for each recorded question in which the model would now be sent something else.
func StaleCassettes(ctx context.Context, ws *workspace.Workspace) (stale source.Diagnostics, err error) {
	cassettes := Cassettes(ws)
	if len(cassettes) == 0 {
		return nil, nil
	}
	questions, problems := Load(ws)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	questions = slices.DeleteFunc(questions, func(q *Question) bool {
		return !slices.ContainsFunc(cassettes, func(name string) bool { return path.Base(name) == path.Base(cassettePath("", q.ID)) })
	})
	if len(questions) == 0 {
		return nil, nil
	}
	result, err := Run(ctx, ws, questions, Options{Mode: Offline, NoBaseline: true})
	if err != nil {
		return nil, err
	}
	for _, v := range result.Questions {
		if v.Status == Stale {
			stale = append(stale, v.question.Pos.Error("stale-cassette", "the cassette of "+v.ID+" is stale: "+v.Message, "run dogwood regress --record --only-stale"))
		}
	}
	return stale, nil
}

// NewlyExcused returns the questions for which head's baseline accepts a worse score than base's does, by "model/id".
// A baseline that cannot be read accepts no failure.
func NewlyExcused(base, head *workspace.Workspace) (excused map[string]Score) {
	was, _ := readBaseline(base)
	is, _ := readBaseline(head)
	if was == nil {
		was = &baseline{}
	}
	if is == nil {
		return nil
	}
	excused = map[string]Score{}
	for model, questions := range is.Models {
		for id, now := range questions {
			before := was.Models[model][id]
			if before.Runs <= 0 || before.Question != "" && before.Question != now.Question {
				before.Score = Score{Passes: 1, Runs: 1}
			}
			if now.worseThan(before.Score) {
				excused[model+"/"+id] = now.Score
			}
		}
	}
	return excused
}
