package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Run asks the questions. A provider's failure is returned as an error, and never counts as a failed question.
// Cassettes that were finished before an error are kept.
func Run(ctx context.Context, ws *workspace.Workspace, all []*Question, options Options) (*Result, error) {
	questions, err := options.selected(all)
	if err != nil {
		return nil, err
	}
	if runs := max(1, options.Repeat); options.MinPass.count > runs && (options.Mode != Offline || options.Repeat > 0) {
		return nil, fmt.Errorf("--min-pass %d is more than --repeat %d", options.MinPass.count, runs)
	}
	r := &runner{ws: ws, Options: options, present: time.Now().UTC().Truncate(time.Second)}
	r.MaxSteps = cmp.Or(r.MaxSteps, DefaultMaxSteps)
	subjects, err := r.subjects()
	if err != nil {
		return nil, err
	}
	before := &baseline{}
	if !r.NoBaseline {
		if before, err = readBaseline(ws); err != nil {
			return nil, err
		}
	}
	verdicts, err := r.askAll(ctx, subjects, questions)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted after %d of %d questions: %w", r.done, len(verdicts), ctx.Err())
	}
	if err == nil && r.Agent != nil {
		err = requireRecords(verdicts)
	}
	if err == nil && r.SaveBaseline {
		err = before.save(ws, all, verdicts)
	}
	if err != nil {
		return nil, err
	}
	before.excuse(verdicts)
	result := summarise(subjects, verdicts)
	if all[0].recorded == nil {
		result.Uncovered = uncovered(ws, all)
	}
	result.Warnings = warnings(ws, questions)
	return result, nil
}

type runner struct {
	Options
	ws      *workspace.Workspace
	present time.Time

	mu    sync.Mutex
	spent float64
	done  int
}

// subject is a model, or the user's agent, under test.
type subject struct {
	settings.Model
	client *llm.Client // nil offline, and for an agent
}

func (r *runner) subjects() ([]subject, error) {
	if r.Agent != nil {
		return []subject{{Model: settings.Model{Name: "agent"}}}, r.Agent.check()
	}
	models, err := r.models(r.ws)
	if err != nil {
		return nil, err
	}
	subjects := make([]subject, len(models))
	for i, model := range models {
		if subjects[i].Model = model; r.Mode == Offline {
			continue
		}
		if r.MaxCost > 0 && model.Price == nil {
			return nil, fmt.Errorf("--max-cost needs a price for model %s; add price: {input: 1.25, output: 10}, for a million tokens", model.Name)
		}
		if subjects[i].client, err = llm.New(model); err != nil {
			return nil, err
		}
	}
	return subjects, nil
}

func (r *runner) askAll(ctx context.Context, subjects []subject, questions []*Question) ([]Verdict, error) {
	verdicts := make([]Verdict, len(subjects)*len(questions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(r.Parallel, DefaultParallel))
	r.progress(0, len(verdicts))
	for i := range verdicts {
		s, q := subjects[i/len(questions)], questions[i%len(questions)]
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			attempts, err := r.attempts(ctx, s, q)
			if err != nil {
				return fmt.Errorf("question %s: %w", q.ID, err)
			}
			verdicts[i] = conclude(s, q, attempts, r.MinPass)
			r.progress(1, len(verdicts))
			return nil
		})
	}
	return verdicts, group.Wait()
}

func (r *runner) progress(more, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done += more; r.Progress != nil {
		r.Progress(r.done, total)
	}
}

func (r *runner) attempts(ctx context.Context, s subject, q *Question) ([]*attempt, error) {
	if r.Agent != nil {
		return times(max(1, r.Repeat), func(int) (*attempt, error) { return r.Agent.ask(ctx, q) })
	}
	runs := max(1, r.Repeat)
	if r.Mode == Offline || r.Mode == RecordStale {
		attempts, err := r.replay(ctx, s, q)
		if r.Mode == Offline || isNewer(err) || err == nil && !slices.ContainsFunc(attempts, isStale) {
			return attempts, err
		}
		runs = max(runs, len(attempts)) // Keep the number of runs, which the baseline's score is based on.
	}
	c := &cassette{V: cassetteVersion, Question: q.ID, Model: samplingOf(s.Model), Now: cmp.Or(q.Now, r.present), Runs: make([][]recordedStep, runs)}
	attempts, err := times(len(c.Runs), func(i int) (*attempt, error) {
		return converse(ctx, r.ws, q, c.Now, r.MaxSteps, recording(c.Model, r.metered(s), &c.Runs[i]))
	})
	if err != nil || r.Mode == Live {
		return attempts, err
	}
	return attempts, writeStored(r.ws, cassettePath(s.Name, q.ID), c)
}

func (r *runner) replay(ctx context.Context, s subject, q *Question) ([]*attempt, error) {
	c, err := readCassette(r.ws, cassettePath(s.Name, q.ID))
	switch {
	case err != nil:
		return nil, err
	case c == nil:
		return []*attempt{{stale: "there is no cassette"}}, nil
	case r.Repeat > len(c.Runs):
		return []*attempt{{stale: fmt.Sprintf("the cassette holds %d of the %d runs asked for", len(c.Runs), r.Repeat)}}, nil
	}
	return times(cmp.Or(r.Repeat, len(c.Runs)), func(i int) (*attempt, error) {
		return converse(ctx, r.ws, q, cmp.Or(q.Now, c.Now), r.MaxSteps, playing(samplingOf(s.Model), c.Runs[i]))
	})
}

func times(n int, run func(i int) (*attempt, error)) (attempts []*attempt, err error) {
	for i := range n {
		a, err := run(i)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
	return attempts, nil
}

// metered returns a replier that asks a model until MaxCost is spent.
func (r *runner) metered(s subject) replier {
	if r.MaxCost == 0 {
		return s.client.Reply
	}
	return func(ctx context.Context, request *llm.Request) (*llm.Reply, error) {
		if spent := r.spend(0); spent >= r.MaxCost {
			return nil, fmt.Errorf("stopped before the end: %.4g is spent, and --max-cost is %g", spent, r.MaxCost)
		}
		reply, err := s.client.Reply(ctx, request)
		if err != nil {
			return nil, err
		}
		if reply.InputTokens+reply.OutputTokens == 0 {
			return nil, errors.New("model " + s.Name + " reports no token counts, so --max-cost cannot be kept")
		}
		r.spend(s.cost(reply.InputTokens, reply.OutputTokens))
		return reply, nil
	}
}

func (r *runner) spend(amount float64) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent += amount
	return r.spent
}

func (s subject) cost(input, output int64) float64 {
	return (float64(input)*s.Price.Input + float64(output)*s.Price.Output) / 1e6
}
