package regress

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const agentTimeout = 5 * time.Minute

// Agent is the user's own agent, whose calls a gateway records.
type Agent struct {
	URL   string
	Token string // sent as a bearer token, if there is one
	// Records returns the gateway's records of every session that has a call with the trace id, and of the caller's
	// session that has the same id.
	Records func(ctx context.Context, caller decide.Caller, id string) ([]*trace.Record, error)
}

func (a *Agent) check() error {
	if _, err := settings.ParseServerURL(a.URL, "http", "https"); err != nil {
		return fmt.Errorf("--agent-url: %w", err)
	}
	return nil
}

func (a *Agent) ask(ctx context.Context, q *Question) (*attempt, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	got := &attempt{}
	var records []*trace.Record
	seen := map[string]bool{}
	for i, turn := range q.Turns {
		asked := time.Now()
		if got.answer, err = a.post(ctx, q, turn, id.String()); err != nil {
			return nil, err
		}
		if got.LatencyMS += time.Since(asked).Milliseconds(); q.Expect.ByTurn == nil && i < len(q.Turns)-1 {
			continue
		}
		if records, err = a.Records(ctx, q.Caller, id.String()); err != nil {
			return nil, err
		}
		fresh := slices.DeleteFunc(slices.Clone(records), func(r *trace.Record) bool { return seen[r.CallID] })
		for _, r := range fresh {
			seen[r.CallID] = true
		}
		got.turns = append(got.turns, &attempt{answer: got.answer, calls: recordedCalls(fresh, id.String())})
	}
	got.calls = recordedCalls(records, id.String())
	for _, r := range records {
		if r.IsModel() && r.TraceID == id.String() {
			got.add(Usage{Steps: 1, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens})
		}
	}
	return got, nil
}

// recordedCalls returns the calls whose trace id or session id is id.
func recordedCalls(records []*trace.Record, id string) (calls []Call) {
	for _, r := range records {
		if r.SessionID == id { // Else a forbidden call that lost its trace id would go unseen.
			r.TraceID = id
		}
	}
	for i, r := range callsOf(records, id) {
		call := Call{Tool: r.ToolName, Code: cmp.Or(decide.Code(r.Code), decide.OutcomeUnknown), Message: cmp.Or(r.DenyReason, r.Message), Step: i + 1, masked: r.Masked}
		call.written, call.Args = arguments(textOf(r.Parameters))
		calls = append(calls, call)
	}
	return calls
}

// post sends one user turn, and returns the agent's answer.
func (a *Agent) post(ctx context.Context, q *Question, turn, id string) (string, error) {
	roles := []any{}
	for _, role := range q.Caller.Roles {
		roles = append(roles, role)
	}
	body := jsonvalue.Encode(jsonvalue.Object{
		"question": turn, "trace_id": id, "session_id": id, "agent": q.Caller.Agent,
		"user": jsonvalue.Object{"id": q.Caller.User, "tenant": q.Caller.Tenant, "roles": roles},
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Trace-Id", id)
	if a.Token != "" {
		request.Header.Set("Authorization", "Bearer "+a.Token)
	}
	client := http.Client{Timeout: agentTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return "", fmt.Errorf("cannot reach the agent: %w", failure.Err)
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, trace.MaxLine+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read the agent's answer: %w", err)
	case len(text) > trace.MaxLine:
		return "", errors.New("the agent's answer is past the limit of 16 MiB")
	case response.StatusCode/100 != 2 || response.StatusCode == http.StatusAccepted:
		// After a 202 the calls are still to come, and none would be judged.
		return "", fmt.Errorf("the agent answered %s: %.200q", response.Status, text)
	}
	value, _ := jsonvalue.Parse(text)
	object, _ := value.(jsonvalue.Object)
	if answer, ok := object["answer"].(string); ok {
		return answer, nil
	}
	return string(text), nil
}

// requireRecords returns an error if the gateway recorded nothing during the whole run. Every question that only
// forbids calls would otherwise pass.
func requireRecords(verdicts []Verdict) error {
	for _, v := range verdicts {
		if slices.ContainsFunc(v.attempts, func(a *attempt) bool { return len(a.calls)+a.Steps > 0 }) {
			return nil
		}
	}
	return errors.New("the audit log has nothing under any trace id that the agent was sent; check that the agent passes trace_id to the gateway, that --from is that gateway's log, and that some question needs a tool")
}
