package runtime

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// maxPrompt is how many characters of a query, prompt or response are recorded.
const maxPrompt = 5000

// ErrBadStep refuses a model step whose figures are out of range. A negative one would reduce what a budget has spent.
var ErrBadStep = errors.New("a step's tokens and cost must be from 0 to two thousand million")

// Step counts a model step against the caller's budgets, and records it.
// Only the ids, the model's figures and the texts are read from step.
func (e *Engine) Step(ctx context.Context, caller decide.Caller, step trace.Record) error {
	if min(step.InputTokens, step.OutputTokens) < 0 || max(step.InputTokens, step.OutputTokens) > math.MaxInt32 || step.Cost < 0 || step.Cost > math.MaxInt32 {
		return ErrBadStep
	}
	ws, now := e.Workspace(), e.now()
	if err := e.spendTokens(ctx, ws, caller, step.TraceID, step.InputTokens+step.OutputTokens); err != nil || e.options.Audit == nil {
		return err
	}
	record := trace.Record{
		V: trace.Version, Kind: trace.KindModel, TraceID: step.TraceID, SessionID: caller.Session(step.SessionID), CallID: newID(),
		Timestamp: trace.At(now.Add(-time.Duration(max(0, min(step.ExecutionDurationMS, math.MaxInt32)) * float64(time.Millisecond)))),
		AgentID:   caller.Agent, UserID: caller.User, TenantID: caller.Tenant, Roles: caller.Roles,
		Model: decide.SafeName(step.Model), InputTokens: step.InputTokens, OutputTokens: step.OutputTokens, Cost: step.Cost,
		ExecutionDurationMS: step.ExecutionDurationMS,
	}
	if ws.Settings.Audit.RecordPrompts {
		redact := func(text string) string {
			return decide.Clip(e.promptFilter(ws).Text(text, output.Secrets{}), maxPrompt)
		}
		record.Query, record.Prompt, record.Response = redact(step.Query), redact(step.Prompt), redact(step.Response)
	}
	if err := e.options.Audit.Ready(); err != nil {
		return err
	}
	return e.options.Audit.Record(context.WithoutCancel(ctx), &record)
}

func (e *Engine) spendTokens(ctx context.Context, ws *workspace.Workspace, caller decide.Caller, traceID string, tokens int64) error {
	now := e.now()
	lifetimes := map[string]time.Duration{}
	if countsTrace(ws.Budget(caller.Agent)) {
		lifetimes[usageKey(caller, traceID)] = ws.Settings.State.SessionTTL
	}
	if slices.ContainsFunc(ws.Settings.Agents, func(agent *settings.Agent) bool { return agent.Budget.MonthlyTokens > 0 }) {
		lifetimes[monthKey(caller, now)] = 32 * 24 * time.Hour
	}
	if len(lifetimes) == 0 {
		return nil
	}
	state := &snapshot{engine: e}
	for key := range lifetimes {
		state.want(key)
	}
	return state.update(ctx, func() error {
		for key, ttl := range lifetimes {
			var usage Usage
			state.read(key, &usage)
			usage.Start(now)
			usage.Tokens += tokens
			state.put(key, session.Marshal(usage), e.lifetime(ttl, usage.Held))
		}
		return nil
	})
}

type promptFilter struct {
	ws     *workspace.Workspace
	filter *output.Filter
}

// promptFilter returns the filter for prompts.
// It masks every built-in pattern and everything that any tool masks, because a prompt may contain any tool's arguments.
func (e *Engine) promptFilter(ws *workspace.Workspace) *output.Filter {
	if known := e.prompts.Load(); known != nil && known.ws == ws {
		return known.filter
	}
	config := output.Config{Redact: output.Patterns}
	seen := map[string]bool{}
	for _, tool := range ws.Tools {
		for _, field := range tool.Masking.Fields {
			if name := field.Path[len(field.Path)-1]; !seen["field "+name] {
				config.Fields, seen["field "+name] = append(config.Fields, output.Field{Path: []string{name}}), true
			}
		}
		for _, pattern := range tool.Masking.Custom {
			if !seen["pattern "+pattern.String()] {
				config.Custom, seen["pattern "+pattern.String()] = append(config.Custom, pattern), true
			}
		}
	}
	made := &promptFilter{ws: ws, filter: output.New(config)}
	e.prompts.Store(made)
	return made.filter
}
