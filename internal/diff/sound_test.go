package diff

import (
	"context"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// serve runs calls through the engine that a gateway has, with its own state and clock.
func serve(t *rapid.T, archive string, calls []workspacetest.Call) (answers []dogwood.Answer) {
	ws, err := dogwood.Load(workspacetest.Files(archive))
	if err != nil {
		t.Fatal(err)
	}
	now, result := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), ""
	engine := dogwood.New(ws, dogwood.Options{
		Now:     func() time.Time { return now },
		Backend: func(context.Context, dogwood.Invocation) (dogwood.JSON, error) { return dogwood.JSON(result), nil },
	})
	for _, c := range calls {
		now, result = now.Add(c.After), c.Result
		caller := dogwood.Caller{Agent: c.Agent, User: c.User, Roles: []string{c.Role}}
		answers = append(answers, engine.Run(t.Context(), dogwood.Call{Caller: caller, SessionID: c.Session, Tool: c.Tool, Arguments: dogwood.JSON(c.Arguments)}))
	}
	return answers
}

func TestAnEditThatPassesTheGateRunsNoMoreAndShowsNoMore(t *testing.T) {
	testenv.Seed(t, 16)
	passed, failed, ran, stopped := 0, 0, 0, 0
	rapid.Check(t, func(r *rapid.T) {
		a, calls := workspacetest.Draw(r), workspacetest.DrawCalls(r, 60)
		base, before := workspacetest.Load(t, a.Archive()), serve(r, a.Archive(), calls)
		for _, b := range a.Edits(r) {
			result := compare(base, workspacetest.Load(t, b.Archive())).result()
			if !result.OK() {
				failed++
				continue
			}
			passed++
			for i, after := range serve(r, b.Archive(), calls) {
				more := after.Code == "OK" && before[i].Code != "OK"
				for _, secret := range workspacetest.Secrets {
					more = more || strings.Count(string(after.Result), secret) > strings.Count(string(before[i].Result), secret)
				}
				if more {
					r.Fatalf("the gate passes with %+v, but call %d, %+v, went from\n%+v to\n%+v\n%s\n%s", result.Summary, i, calls[i], before[i], after, a.Archive(), b.Archive())
				}
				if after.Code == "OK" {
					ran++
				} else {
					stopped++
				}
			}
		}
	})
	if t.Logf("%d edits passed and %d failed; %d calls ran and %d were stopped", passed, failed, ran, stopped); min(passed, failed, ran, stopped) < 100 {
		t.Error("too few of one kind for the test to mean much")
	}
}
